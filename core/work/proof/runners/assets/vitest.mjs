// Vite before version 7 refuses to load a file from outside the project, but leaves one with this ending to Node.
export { default } from "./vitest.cjs";
