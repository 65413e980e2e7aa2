import { hooks } from "./hooks.mjs";
import { againstGitApply } from "./patch.mjs";
import { againstPeers } from "./peers.mjs";
import { scaling } from "./scaling.mjs";
import { search } from "./search.mjs";
import { unreviewed } from "./unreviewed.mjs";

await againstPeers();
await againstGitApply();
await search();
await hooks();
await unreviewed();
await scaling();
