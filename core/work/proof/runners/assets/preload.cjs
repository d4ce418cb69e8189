// Node loads this before every program. If the program is a test runner, it is given our reporter.
"use strict";
const fs = require("fs");
const { isMainThread } = require("worker_threads");

const RUNNERS = [
  [/\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/, "./jest.cjs"],
  [/\/vitest\/vitest\.mjs$/, "./vitest.cjs"],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, "./mocha.cjs"],
  [/\/borp\/borp\.js$/, "./borp.cjs"],
  [/\/(c8|nyc)\/bin\/(c8|nyc)\.js$/, "./coverage.cjs"],
];

function program() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch (error) {
    return "";
  }
}

function usesNodeTest(file) {
  if (process.execArgv.includes("--test")) return true;
  if (!/\.[cm]?[jt]sx?$/.test(file) || file.includes("/node_modules/") || process.send) return false;
  return /(from|require\()\s*["']node:test["']/.test(fs.readFileSync(file, "utf8"));
}

if (isMainThread && !process.env.NODE_TEST_CONTEXT) {
  const argv = [...process.argv];
  try {
    const file = program();
    const known = RUNNERS.find(([pattern]) => pattern.test(file));
    if (known) require(known[1]).instrument(file);
    else if (usesNodeTest(file)) require("./node_test.cjs").instrument(file);
  } catch (error) {
    process.argv = argv; // it then runs as it is, and only its exit code is known
  }
}
