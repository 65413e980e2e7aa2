import { hooks } from "./hooks.mjs";
import { againstGitApply } from "./patch.mjs";
import { againstPeers } from "./peers.mjs";
import { scaling } from "./scaling.mjs";

await againstPeers();
await againstGitApply();
await hooks();
await scaling();
