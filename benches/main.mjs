import { hooks } from "./hooks.mjs";
import { againstGitApply } from "./patch.mjs";
import { againstPeers } from "./peers.mjs";
import { scaling } from "./scaling.mjs";
import { unreviewed } from "./unreviewed.mjs";

await againstPeers();
await againstGitApply();
await hooks();
await unreviewed();
await scaling();
