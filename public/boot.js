import start from "./joblens-page.js";

await start({ module_or_path: "joblens-page_bg.wasm" });
