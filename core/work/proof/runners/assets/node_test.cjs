// node:test. Node has read its options before this is loaded, so it is started once more with our reporter added.
"use strict";
const { spawnSync } = require("child_process");
const path = require("path");
const { fileURLToPath, pathToFileURL } = require("url");
const { errorText, isSelective, leaveEnvironment, newReport, selection, writer } = require("./report.cjs");

const STARTER = "POCKETCREW_NODE_TEST";
const major = parseInt(process.versions.node);

function describe(error) {
  return errorText((error && error.cause) || error);
}

function statusOf(type, { skip, todo, expectFailure }) {
  if (skip !== undefined && skip !== false) return "skipped";
  if ((todo !== undefined && todo !== false) || (expectFailure && type === "test:pass")) return "expected_failure";
  return type === "test:pass" ? "passed" : "failed";
}

// As the reporter. A test's `fork` hands on Node's options, and with them this.
module.exports = async function* (events) {
  if (process.env[STARTER] === String(process.ppid)) await module.exports.record(events);
  else for await (const event of events) yield "";
};

module.exports.record = async (events) => {
  const report = writer("node:test", newReport());
  const titles = [], stderr = new Map(), begun = new Set();
  let file, hasEnded = false, hasCrashed = false;
  process.on("exit", () => report.close(hasEnded && !hasCrashed));
  for await (const { type, data } of events) {
    if (type === "test:plan") hasEnded = data.nesting === 0;
    if (type === "test:stderr") {
      const from = path.resolve(data.file || "");
      stderr.set(from, `${stderr.get(from) || ""}${data.message}`.slice(-8000));
    }
    if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
      if (data.nesting === 0) file = (data.entryFile || data.file || "").replace(/^file:\/\/.*/, fileURLToPath);
    }
    if (type !== "test:pass" && type !== "test:fail") continue;
    const { error, duration_ms: milliseconds, type: kind } = data.details;
    const status = statusOf(type, data);
    if (data.nesting === 0 && path.resolve(data.name) === file) {
      hasCrashed = hasCrashed || (status === "failed" && begun.has(file));
      if (status === "failed") report.add({ file, status, error: stderr.get(file) || describe(error) });
      continue;
    }
    begun.add(file);
    const onlyHoldsOthers = kind === "suite" && (!error || error.failureType === "subtestsFailed") && status !== "skipped";
    const own = [...titles.slice(0, data.nesting), data.name];
    if (!onlyHoldsOthers) report.add({ file, titles: own, status, error: error && describe(error), milliseconds });
  }
};

// The selected files among those that the command's paths and globs, or else its folder, lead to.
function selectedAmong(words, files) {
  const reaches = (word, file) => {
    const [start, ...rest] = path.resolve(word).split(/[*?{[(]/);
    if (!rest.length) return file === start || file.startsWith(`${start}/`);
    return file.startsWith(start) && file.endsWith(word.split(/[*?}\])]/).pop());
  };
  return files.filter((file) => (words.length ? words : ["."]).some((word) => reaches(word, file)));
}

module.exports.instrument = (program) => {
  if (!process.allowedNodeEnvironmentFlags.has("--test-reporter")) return;
  leaveEnvironment();
  let options = [...process.execArgv], words = process.argv.slice(1);
  const given = [...options, ...(process.env.NODE_OPTIONS || "").split(" ")];
  const count = (name) => given.filter((word) => word.split("=")[0] === name).length;
  if (isSelective) {
    const wanted = selection("node:test");
    const isOneFile = !options.includes("--test");
    const files = selectedAmong(isOneFile ? [program] : words, wanted.files);
    if (!files.length) process.exit(0);
    if (!isOneFile) words = files.map((file) => path.relative(".", file).replace(/[[*?{]/g, major > 20 ? "[$&]" : "$&"));
    options = options.filter((word) => !/^--(experimental-test-coverage|test-coverage-\w+=.*)$/.test(word));
    const names = wanted.patterns((titles) => titles[0]); // a subtest runs only within its parent
    const fits = names && names.join("").length < 50_000;
    if (fits && major >= 20 && !count("--test-name-pattern")) options.push(`--test-name-pattern=^(${names.join("|")})$`);
  }
  if (!count("--test-reporter")) options.push(`--test-reporter=${major >= 23 ? "spec" : "tap"}`);
  if (!count("--test-reporter-destination")) options.push("--test-reporter-destination=stdout");
  options.push(`--test-reporter=${pathToFileURL(__filename)}`, "--test-reporter-destination=stderr");
  const env = { ...process.env, [STARTER]: String(process.pid) };
  const { status, signal, error } = spawnSync(process.execPath, [...options, ...words], { stdio: "inherit", env });
  if (error) throw error;
  if (signal) process.kill(process.pid, signal);
  process.exit(status === null ? 1 : status);
};
