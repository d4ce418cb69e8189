// Jest's JSON results, which Vitest writes too.
"use strict";
const { newReport, textOf, writer } = require("./report.cjs");

const STATUSES = { passed: "passed", failed: "failed" };

function add(report, { name: file, status, message, assertionResults: tests }) {
  for (const test of tests) {
    report.add({
      file,
      titles: [...test.ancestorTitles.filter(Boolean), test.title],
      status: test.failing && test.status === "passed" ? "expected_failure" : STATUSES[test.status] || "skipped",
      error: (test.failureMessages || []).join("\n"),
      milliseconds: test.duration,
    });
  }
  if (status === "failed" && !tests.some((test) => test.status === "failed")) {
    report.add({ file, status, error: message || "" });
  }
}

// Reads the results as the runner exits. `output` is where it writes them, unless that is left to us.
exports.reportAtExit = (runner, output) => {
  const file = newReport();
  const results = output || file.replace(/l$/, "");
  const old = textOf(results);
  process.on("exit", (code) => {
    try {
      const report = writer(runner, file);
      const text = textOf(results);
      if (text === old) return report.close(code === 0);
      const { testResults, wasInterrupted } = JSON.parse(text);
      testResults.sort((one, other) => (one.name < other.name ? -1 : Number(one.name > other.name)));
      testResults.forEach((each) => add(report, each));
      const isLost = (test) => runner === "vitest" && test.status === "pending"; // its worker died
      report.close(!wasInterrupted && !(code && testResults.some((each) => each.assertionResults.some(isLost))));
    } catch (error) {
      // A report with no end says that the run is not whole.
    }
  });
  return results;
};
