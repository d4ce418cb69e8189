// What the reporters for Node share.
"use strict";
const fs = require("fs");
const path = require("path");
const { inspect } = require("util");

const plan = JSON.parse(fs.readFileSync(path.join(__dirname, "plan.json"), "utf8"));
const { appendFileSync, readFileSync } = fs; // tests may replace them
const { stringify } = JSON;
const MOST_NAMES = 500;
const CANNOT_IMPORT =
  /Cannot find (module|package)|ERR_MODULE_NOT_FOUND|ERR_PACKAGE_PATH_NOT_EXPORTED|does not provide an export named|Named export .* not found|Failed to (resolve import|load url)/;
const CANNOT_COMPILE = /SyntaxError|\bTS\d{4}\b|Transform failed|Parse (failure|error)|PARSE_ERROR|Failed to parse source/i;

const isSelective = plan.only !== null;
const swap = (text, part, other = "") => text.split(part).join(other);
const wellFormed = (text) => Buffer.from(String(text)).toString();
const stable = (name) => swap(swap(wellFormed(name), plan.root, "<root>"), plan.home, "<home>");
const escape = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

function relative(file) {
  const from = file ? path.relative(plan.root, file) : "";
  return from.startsWith("../") ? "" : from;
}

function textOf(file) {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    return "";
  }
}

// Anything can be thrown.
function errorText(error) {
  const { name = "Error", message, stack } = Object(error);
  if (typeof message !== "string") return inspect(error);
  return typeof stack === "string" && stack.includes(message) ? stack : `${name}: ${message}`;
}

// "x is not a function" counts only where x is imported by the test's file, or is a member of what is.
function lacksAName(error, file, isLoaded) {
  const message = error.replace(/\x1b\[[0-9;]*m/g, "").split(/\n\s+at /)[0];
  if (/AssertionError|^\s*Error: expect\(/.test(message)) return false;
  if (CANNOT_IMPORT.test(message) || (!isLoaded && CANNOT_COMPILE.test(message))) return true;
  if (/ReferenceError: \S+ is not defined/.test(message)) return true;
  const missing = /(\(0 ?, ?)?([\w$]+)((?:\.[\w$]+)*)\)? is not a (function|constructor)/.exec(message);
  if (!missing) return false;
  if (missing[1] || /^__vi(te_ssr)?_import/.test(missing[2])) return true;
  const name = `(?<![\\w$])${escape(missing[2].replace(/^_|_\d+$/g, ""))}(?![\\w$])`;
  const imported = `\\bimport\\b[^;'"]*${name}|${name}[\\w$\\s,:}]*=\\s*(await import|require)\\([^)]*\\)(?!\\()`;
  return missing[3].split(".").length <= 2 && new RegExp(imported).test(textOf(file));
}

// The cases that one runner is to run.
function selection(runner) {
  const cases = (plan.only || []).filter((each) => each.runner === runner || each.runner === "");
  const paths = [...new Set(cases.map((each) => each.path))];
  const ids = new Set(cases.map((each) => each.id));
  const wholeFiles = new Set(cases.filter((each) => !each.titles.length).map((each) => each.path));
  return {
    files: paths.map((each) => path.join(plan.root, each)).filter((file) => relative(file) && fs.existsSync(file)),
    has: (file, titles) => wholeFiles.has(relative(file)) || ids.has(idOf(file, titles)),
    // A pattern for each case's name, or null where whole files are to run.
    patterns(pattern) {
      if (wholeFiles.size) return null;
      const patterns = new Set(cases.map((each) => pattern(each.titles.map(asWritten))));
      return patterns.size <= MOST_NAMES ? [...patterns] : null;
    },
  };
}

// Matches a title as it was before `stable`.
const asWritten = (title) => escape(swap(swap(title, "<root>", plan.root), "<home>", plan.home));
const idOf = (file, titles) => stable([relative(file), ...titles].filter(Boolean).join(" > "));

// What tests start in turn is not reported.
function leaveEnvironment() {
  const { env } = process;
  const isOthers = (entry) => !entry.startsWith(__dirname);
  const changed = {
    PATH: (env.PATH || "").split(":").filter(isOthers).join(":"),
    PYTHONPATH: (env.PYTHONPATH || "").split(":").filter(isOthers).join(":"),
    NODE_OPTIONS: swap(env.NODE_OPTIONS || "", `--require ${stringify(path.join(__dirname, "preload.cjs"))}`).trim(),
  };
  for (const [name, value] of Object.entries(changed)) {
    if (value) env[name] = value;
    else delete env[name];
  }
}

// A failure here keeps the rest of a script such as `jest && mocha`, or of a workspace's packages, from running.
function stopsOthers(runner) {
  const { npm_lifecycle_script: script = "", npm_config_recursive: isRecursive } = process.env;
  const word = runner === "node:test" ? "--test" : runner;
  return Boolean(isRecursive) || (script.includes("&&") && !script.split("&&").pop().includes(word));
}

function newReport() {
  const file = path.join(__dirname, "reports", `${String(Date.now() * 1000).padStart(20, "0")}-${process.pid}.jsonl`);
  appendFileSync(file, "");
  return file;
}

function writer(runner, report) {
  const line = (value) => appendFileSync(report, `${stringify(value)}\n`);
  const isChained = stopsOthers(runner);
  let hasFailure = false;
  return {
    add({ file, titles = [], status, error = "", milliseconds = 0, key = "" }) {
      hasFailure = hasFailure || status === "failed";
      line({
        id: idOf(file, titles) || runner,
        path: relative(file),
        titles: titles.map(stable),
        status,
        error: wellFormed(error.replace(/\n\s+at .*(node:internal|node_modules|<anonymous>\)$).*/gm, "").slice(0, 8000)),
        lacks_a_name: status === "failed" && lacksAName(error, file, titles.length > 0),
        seconds: Math.max(milliseconds || 0, 0) / 1000,
        runner,
        key,
      });
    },
    close: (isWhole) => line({ whole: isWhole && !(hasFailure && isChained) }),
  };
}

// The runner's own arguments, which are changed before it reads them.
const args = {
  has: (...names) => process.argv.slice(2).some((word) => names.includes(word.split("=")[0])),
  // Removes an option, and gives its value. One whose value is optional takes only the next word that fits `pattern`.
  take(names, pattern = /^/) {
    let value;
    for (let at = 2; at < process.argv.length; ) {
      const [name, ...rest] = process.argv[at].split("=");
      if (!names.includes(name)) at += 1;
      else if (!rest.length && pattern.test(process.argv[at + 1] || "")) value = process.argv.splice(at, 2)[1];
      else value = process.argv.splice(at, 1) && rest.join("=");
    }
    return value;
  },
  add(words) {
    const end = process.argv.indexOf("--", 2);
    process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
  },
};

module.exports = { args, errorText, isSelective, leaveEnvironment, newReport, relative, selection, textOf, writer };
