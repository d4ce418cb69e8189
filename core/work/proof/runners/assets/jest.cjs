// Jest writes its results as JSON beside its usual output, so the project's own reporters stay as they are.
"use strict";
const path = require("path");
const { args, isSelective, leaveEnvironment, newReport, selection, textOf, writer } = require("./report.cjs");

const NO_RUN = ["--listTests", "--showConfig", "--version", "-v", "--help", "-h", "--clearCache", "--init"];
const STATUSES = { passed: "passed", failed: "failed" };
let wantsPaths = false;

// As Jest's `--filter`. Before Jest 30 it gives objects.
module.exports = (files) => {
  const wanted = new Set(selection("jest").files);
  return { filtered: files.filter((file) => wanted.has(file)).map((test) => (wantsPaths ? test : { test })) };
};

function add(report, { name: file, status, message, assertionResults: tests }) {
  for (const test of tests) {
    report.add({
      file,
      titles: [...test.ancestorTitles, test.title],
      status: test.failing && test.status === "passed" ? "expected_failure" : STATUSES[test.status] || "skipped",
      error: (test.failureMessages || []).join("\n"),
      milliseconds: test.duration,
    });
  }
  if (status === "failed" && !tests.some((test) => test.status === "failed")) report.add({ file, status, error: message });
}

// `output` is where Jest writes its results, unless that is left to us.
function reportAtExit(output) {
  const file = newReport();
  const results = output || file.replace(/l$/, "");
  const old = textOf(results);
  process.on("exit", (code) => {
    try {
      const report = writer("jest", file);
      const text = textOf(results);
      if (text === old) return report.close(code === 0);
      const { testResults, wasInterrupted } = JSON.parse(text);
      testResults.sort((one, other) => (one.name < other.name ? -1 : 1)).forEach((each) => add(report, each));
      report.close(!wasInterrupted);
    } catch (error) {
      // A report with no end says that the run is not whole.
    }
  });
  return results;
}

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
  args.add(["--json", `--outputFile=${reportAtExit(theirs && path.resolve(theirs))}`]);
};
