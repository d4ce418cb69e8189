// c8 and nyc: a few selected tests cannot reach the coverage that is demanded of all.
"use strict";
const { args, isSelective } = require("./report.cjs");

exports.instrument = () => {
  if (!isSelective) return;
  if (args.has("check-coverage")) process.exit(0);
  args.take(["--check-coverage", "--100"], /^(true|false)$/);
  process.argv.splice(2, 0, "--check-coverage=false");
};
