// Mocha is given a reporter and an interface of ours, and each hands over to the project's own.
"use strict";
const fs = require("fs");
const path = require("path");
const { args, errorText, isSelective, leaveEnvironment, newReport, selection, textOf, writer } = require("./report.cjs");

const SETTINGS = "POCKETCREW_MOCHA"; // Mocha may start itself anew, and has workers
const settings = () => JSON.parse(process.env[SETTINGS]);

function mochaOf({ home }) {
  const loaded = require(home);
  return loaded.default || loaded;
}

function prune(suite, wanted) {
  suite.tests = suite.tests.filter((test) => wanted.has(test.file, test.titlePath()));
  suite.suites.forEach((inner) => prune(inner, wanted));
}

const fileOf = (test) => test && (test.file || fileOf(test.parent));

function listen(runner, report) {
  const keys = new Map();
  let isWhole = true;
  const add = (test, status, error) => {
    if (!keys.has(test)) keys.set(test, String(keys.size));
    const titles = test.titlePath();
    report.add({ file: fileOf(test), titles, status, error, milliseconds: test.duration, key: keys.get(test) });
  };
  const unreached = (suite) => [...suite.tests.filter((test) => !keys.has(test)), ...suite.suites.flatMap(unreached)];
  runner.on("pass", (test) => add(test, "passed"));
  runner.on("pending", (test) => add(test, "skipped"));
  runner.on("fail", (test, error) => {
    // A hook that fails takes the rest of its block with it.
    const lost = test.type === "hook" && test.parent && test.parent.tests ? unreached(test.parent) : [];
    if (test.type === "hook" && !(test.parent && test.parent.tests)) isWhole = false; // in a worker
    (lost.length ? lost : [test]).forEach((each) => add(each, "failed", errorText(error)));
  });
  runner.once("end", () => report.close(isWhole && keys.size >= runner.grepTotal(runner.suite)));
}

exports.reporter = function (runner, options) {
  const given = settings();
  if (isSelective) prune(runner.suite, selection("mocha"));
  listen(runner, writer("mocha", given.report));
  const Theirs = mochaOf(given).prototype.reporter.call({ options: {} }, given.reporter)._reporter;
  return new Theirs(runner, options);
};

// Only an interface learns at which file loading stopped: Mocha then prints the error, and starts no reporter.
exports.ui = (suite) => {
  const given = settings();
  let loading = null;
  mochaOf(given).prototype.ui.call({ suite }, given.ui);
  if (process.env.MOCHA_WORKER_ID) return;
  suite.on("pre-require", (context, file) => (loading = file));
  suite.on("post-require", () => (loading = null));
  process.on("exit", () => loading && writer("mocha", given.report).add({ file: loading, status: "failed" }));
};

// Null if none is selected. Files that set things up for others are loaded as ever.
function leftOut(home, options) {
  const lookup = require(`${home}/lib/cli/lookup-files.js`);
  const find = (spec) => (lookup.lookupFiles || lookup)(spec, [].concat(options.extension || []), options.recursive);
  const holdsOnlyTests = (text) =>
    /\b(describe|it|suite|test)\s*\(/.test(text) && !/^(before|after|setup|teardown|suiteSetup|global|chai\.)/m.test(text);
  const wanted = new Set(selection("mocha").files);
  const specs = [...(options._ || []), ...[].concat(options.spec || [])];
  const files = (specs.length ? specs : ["./test"]).flatMap((spec) => attempt(() => find(spec)) || []);
  if (files.length && !files.some((file) => wanted.has(path.resolve(file)))) return null;
  return files.filter((file) => !wanted.has(path.resolve(file)) && holdsOnlyTests(textOf(file)));
}

function attempt(action) {
  try {
    return action();
  } catch (error) {
    return undefined;
  }
}

// Mocha loads each from a file of its own.
function moduleFor(name) {
  const file = path.join(__dirname, `mocha_${name}.cjs`);
  fs.writeFileSync(file, `module.exports = require("./mocha.cjs").${name};`);
  return file;
}

exports.instrument = (program) => {
  leaveEnvironment();
  if (args.has("--version", "-V", "--help", "-h", "init", "--list-reporters", "--list-interfaces")) return;
  if (isSelective && !selection("mocha").files.length) process.exit(0);
  const home = path.join(program, "../..");
  const { loadOptions } = attempt(() => require(`${home}/lib/cli/options.cjs`)) || require(`${home}/lib/cli/options.js`);
  const options = loadOptions(process.argv.slice(2));
  if (isSelective) {
    const ignored = attempt(() => leftOut(home, options));
    if (ignored === null) process.exit(0);
    args.take(["--parallel", "-p"], /^(true|false)$/);
    args.add([...(options.parallel ? ["--no-parallel"] : []), ...(ignored || []).map((file) => `--exclude=${file}`)]);
  }
  args.take(["--reporter", "-R", "--ui", "-u"]);
  args.take(["--bail", "-b"], /^(true|false)$/);
  args.add(["--no-bail", "--reporter", moduleFor("reporter"), "--ui", moduleFor("ui")]);
  process.env[SETTINGS] = JSON.stringify({ home, reporter: options.reporter, ui: options.ui, report: newReport() });
};
