import { defineConfig } from "vite";

export default defineConfig({
  root: import.meta.dirname,
  logLevel: "error",
  resolve: { alias: { "@": `${import.meta.dirname}/../src` } },
  build: {
    minify: false,
    emptyOutDir: false,
    rolldownOptions: {
      input: `${import.meta.dirname}/studio.js`,
      // The page loads Plotly as it is, which saves most of the time of this build.
      external: ["plotly.js-strict-dist-min"],
      output: { entryFileNames: "studio.js", assetFileNames: "[name][extname]" },
    },
  },
});
