export { default as accounts } from "./accounts.js";
export * from "./invoices.js";
export { hooks } from "./hooks.js";
