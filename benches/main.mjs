import { againstPeers } from "./peers.mjs";
import { scaling } from "./scaling.mjs";

await againstPeers();
await scaling();
