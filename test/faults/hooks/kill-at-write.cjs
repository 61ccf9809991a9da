// Loaded before a hook, it kills that process just before its Nth change to the disk.
const fs = require("node:fs");

let left = Number(process.env.KILL_AT_WRITE);
delete process.env.NODE_OPTIONS;
for (const name of ["writeFileSync", "writeSync", "renameSync", "linkSync", "unlinkSync", "mkdirSync", "rmdirSync"]) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (left-- === 0) process.kill(process.pid, "SIGKILL");
    return real(...args);
  };
}
require("node:module").syncBuiltinESMExports();
