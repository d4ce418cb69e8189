// Vitest is given its JSON reporter as one more.
"use strict";
const path = require("path");
const { reportAtExit } = require("./jest_json.cjs");
const { args, isSelective, leaveEnvironment, selection, textOf } = require("./report.cjs");

const NO_RUN = ["list", "bench", "init", "--version", "-v", "--help", "-h", "--merge-reports", "--mergeReports"];

function select() {
  const wanted = selection("vitest");
  if (!wanted.files.length) process.exit(0);
  args.take(["--coverage", "--coverage.enabled", "--passWithNoTests"], /^(true|false)$/);
  args.add(["--passWithNoTests", "--coverage.enabled=false", ...wanted.files]);
  const names = wanted.patterns((titles) => titles.join("( | > )"));
  if (names && !args.has("-t", "--testNamePattern")) args.add([`--testNamePattern=(^| )(${names.join("|")})$`]);
}

// Reporters on the command line replace those of the configuration, so those that it plainly names are kept.
function configuredReporters() {
  const names = ["vitest", "vite"].flatMap((name) => ["ts", "mts", "js", "mjs"].map((end) => `${name}.config.${end}`));
  const listed = /\breporters:\s*(\[[^\]]*\]|["'][\w-]+["'])/.exec(names.map(textOf).find(Boolean) || "");
  return ((listed && listed[1].match(/(?<=["'])(junit|html)(?=["'])/g)) || []).concat("default");
}

exports.instrument = (program) => {
  leaveEnvironment();
  if (args.has(...NO_RUN)) return;
  if (isSelective) select();
  args.take(["--bail"], /^\d+$/);
  if (/^[1-9]/.test(require(path.join(program, "../package.json")).version)) args.add(["--bail=0"]);
  const line = process.argv.join(" ");
  const hasJson = /--reporter[= ]json\b/.test(line);
  const theirs = /--outputFile(?:\.json)?[= ](\S+)/.exec(line);
  if (hasJson) return theirs && reportAtExit("vitest", path.resolve(theirs[1]));
  const reporters = args.has("--reporter") ? [] : configuredReporters();
  const output = args.take(["--outputFile"]);
  const named = [...reporters, ...(line.match(/(?<=--reporter[= ])[\w-]+/g) || [])];
  if (output) args.add(named.map((name) => `--outputFile.${name}=${output}`));
  args.add([...reporters, "json"].map((name) => `--reporter=${name}`));
  args.add([`--outputFile.json=${reportAtExit("vitest")}`]);
};
