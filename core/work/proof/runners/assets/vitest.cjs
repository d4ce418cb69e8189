// Vitest is given this as one more reporter.
"use strict";
const fs = require("fs");
const path = require("path");
const { args, errorText, isSelective, leaveEnvironment, newReport, selection, textOf, writer } = require("./report.cjs");

const NO_RUN = ["list", "bench", "init", "--version", "-v", "--help", "-h", "--merge-reports", "--mergeReports"];
const REPORT = "POCKETCREW_VITEST"; // Vitest may load this file anew

// Gives whether every test in it came to an end.
function add(report, task, file, titles, outer) {
  const { state, errors = [], duration: milliseconds } = task.result || {};
  const error = errors.map(errorText).join("\n");
  if (task.tasks) {
    const hasFailed = state === "fail" && error;
    if (hasFailed) report.add({ file, titles, status: "failed", error });
    return task.tasks.map((inner) => add(report, inner, file, [...titles, inner.name], hasFailed || outer)).every(Boolean);
  }
  const isSkipped = ["skip", "todo"].includes(state) || ["skip", "todo"].includes(task.mode);
  const isLost = outer && (state === "skip" || (task.mode === "run" && state !== "pass")); // to a hook that failed
  if (isLost) report.add({ file, titles, status: "failed", error: error || outer });
  else if (isSkipped) report.add({ file, titles, status: "skipped" });
  else if (state === "pass") report.add({ file, titles, status: task.fails ? "expected_failure" : "passed", milliseconds });
  else if (state === "fail") report.add({ file, titles, status: "failed", error, milliseconds });
  else return false;
  return true;
}

module.exports = class {
  // Since Vitest 3.
  onTestRunEnd(modules) {
    this.onFinished(modules.map((each) => each.task));
  }

  onFinished(files = []) {
    if (this.isDone) return;
    this.isDone = true;
    const report = writer("vitest", process.env[REPORT]);
    const order = (file) => `${file.filepath} ${file.projectName}`;
    const sorted = [...files].sort((one, other) => (order(one) < order(other) ? -1 : 1));
    report.close(sorted.map((file) => add(report, file, file.filepath, []) && file.result).every(Boolean));
  }
};

function select() {
  const wanted = selection("vitest");
  if (!wanted.files.length) process.exit(0);
  args.take(["--coverage", "--coverage.enabled", "--passWithNoTests"], /^(true|false)$/);
  args.add([...wanted.files, "--passWithNoTests", "--coverage.enabled=false"]);
  const names = wanted.patterns((titles) => titles.join("( | > )"));
  if (names && !args.has("-t", "--testNamePattern")) args.add([`--testNamePattern=(^| )(${names.join("|")})$`]);
}

// Reporters on the command line replace those of the configuration, so the file writers that it names are kept.
function configuredReporters() {
  const names = ["vitest", "vite"].flatMap((name) => ["ts", "mts", "js", "mjs"].map((end) => `${name}.config.${end}`));
  const listed = /\breporters:\s*(\[[^\]]*\]|["'][\w-]+["'])/.exec(names.map(textOf).find(Boolean) || "");
  return ["default", ...((listed && listed[1].match(/(?<=["'])(junit|json|html)(?=["'])/g)) || [])];
}

// Vitest 3 and older load a file from outside the project only if it looks like a package's.
function asPackage() {
  const file = path.join(__dirname, "node_modules", `vitest-${process.pid}.mjs`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, 'export { default } from "../vitest.cjs";\n');
  return file;
}

module.exports.instrument = (program) => {
  leaveEnvironment();
  if (args.has(...NO_RUN)) return;
  args.take(["--bail"], /^\d+$/);
  if (/^[1-9]/.test(require(path.join(program, "../package.json")).version)) args.add(["--bail=0"]);
  const reporters = args.has("--reporter") ? [] : configuredReporters();
  args.add([...reporters, asPackage()].map((name) => `--reporter=${name}`));
  if (isSelective) select();
  process.env[REPORT] = newReport();
};
