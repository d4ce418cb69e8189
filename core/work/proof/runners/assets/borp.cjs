// borp starts node:test through its interface for programs, and takes the same reporters.
"use strict";
const fs = require("fs");
const path = require("path");
const { record } = require("./node_test.cjs");
const { args, isSelective, leaveEnvironment, selection } = require("./report.cjs");

module.exports = async function* (events) {
  await record(events);
};

module.exports.instrument = () => {
  leaveEnvironment();
  if (isSelective) {
    const { files } = selection("node:test");
    if (!files.length) process.exit(0);
    args.take(["--coverage", "-C", "--check-coverage"], /^true$/);
    if (!fs.existsSync("tsconfig.json")) args.add(files.map((file) => path.relative(".", file))); // else it maps them
  }
  const theirs = args.has("--reporter", "-r") ? [] : ["--reporter=spec"];
  args.add([...theirs, `--reporter=${path.relative(".", __filename)}`]);
};
