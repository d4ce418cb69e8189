// Jest writes its results as JSON beside its usual output, so the project's own reporters stay as they are.
"use strict";
const path = require("path");
const { reportAtExit } = require("./jest_json.cjs");
const { args, isSelective, leaveEnvironment, selection } = require("./report.cjs");

const NO_RUN = ["--listTests", "--showConfig", "--version", "-v", "--help", "-h", "--clearCache", "--init"];
let wantsPaths = false;

// As Jest's `--filter`. Before Jest 30 it gives objects.
module.exports = (files) => {
  const wanted = new Set(selection("jest").files);
  return { filtered: files.filter((file) => wanted.has(file)).map((test) => (wantsPaths ? test : { test })) };
};

function select(program) {
  const wanted = selection("jest");
  if (!wanted.files.length) process.exit(0);
  wantsPaths = parseInt(require(require.resolve("jest-cli/package.json", { paths: [program] })).version) >= 30;
  args.take(["--coverage", "--collectCoverage", "--collect-coverage", "--passWithNoTests"], /^(true|false)$/);
  args.add(["--coverage=false", "--passWithNoTests=true"]);
  if (!args.has("--filter")) args.add([`--filter=${__filename}`]);
  const names = wanted.patterns((titles) => titles.join(" "));
  if (names && !args.has("-t", "--testNamePattern")) args.add([`--testNamePattern=^(${names.join("|")})$`]);
}

module.exports.instrument = (program) => {
  leaveEnvironment();
  if (args.has(...NO_RUN)) return;
  if (isSelective) select(program);
  args.take(["--bail", "-b"], /^\d+$/);
  args.add(["--bail=0"]);
  if (args.has("--json") !== args.has("--outputFile")) return;
  const theirs = args.take(["--outputFile"]);
  args.take(["--json"], /^true$/);
  args.add(["--json", `--outputFile=${reportAtExit("jest", theirs && path.resolve(theirs))}`]);
};
