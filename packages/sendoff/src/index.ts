export * from "./fallback/index.js";
