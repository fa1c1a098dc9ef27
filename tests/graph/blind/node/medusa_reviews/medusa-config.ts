import { defineConfig } from "@medusajs/framework/utils";

export default defineConfig({
  projectConfig: { databaseUrl: process.env.DATABASE_URL },
  modules: [{ resolve: "./src/modules/review" }],
});
