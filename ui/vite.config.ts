import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    modulePreload: false,
    target: "safari16",
  },
});
