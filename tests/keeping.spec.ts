import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { chooseFolder, expect, fixtures, inState, openTab, test } from "./helpers.js";

test("a reload keeps the report and its tab; recent reports are listed and can be deleted", async ({
  page,
}) => {
  await chooseFolder(page, "job");
  const verdict = await page.locator(".sentence").allTextContents();
  await openTab(page, "CTR");
  await expect(page).toHaveURL(/recent=/);
  await page.reload();
  await expect(page.getByRole("tab", { selected: true })).toHaveText("CTR");
  await page.getByRole("button", { name: "New report" }).click();
  await page.getByRole("link", { name: verdict[0] }).click();
  await expect(page.locator(".sentence")).toHaveText(verdict);
  await page.getByRole("button", { name: "New report" }).click();
  await page.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByRole("link")).toHaveCount(0);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

for (const [fault, script] of Object.entries({
  blocked: `Object.defineProperty(window, "localStorage", {
    get() { throw new DOMException("", "SecurityError"); },
  })`,
  full: `Storage.prototype.setItem = () => { throw new DOMException("", "QuotaExceededError"); }`,
})) {
  test(`${fault} storage is no error`, async ({ page }) => {
    await page.addInitScript(script);
    await page.reload();
    await chooseFolder(page, "job");
    await expect(await openTab(page, "CTR")).toContainText("AUC");
    await expect(page.getByRole("alert")).toHaveCount(0);
  });
}

test("without a service worker, the page itself fetches the worker in the background", async ({
  page,
}) => {
  await page.addInitScript(() => Reflect.deleteProperty(Navigator.prototype, "serviceWorker"));
  await Promise.all([page.waitForRequest(/joblens-worker.*\.wasm$/), page.reload()]);
  await inState(page, "empty");
});

test("the site works without its server after one visit, and picks up a new release whole", async ({
  page,
}) => {
  const types: Record<string, string> = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".wasm": "application/wasm",
    ".svg": "image/svg+xml",
  };
  let isNew = false;
  // The new release has another name for its worker, and the old name is gone.
  const server = createServer((request, response) => {
    const name = request.url!.slice(1) || "index.html";
    if (isNew && name.startsWith("joblens-worker")) return response.writeHead(404).end();
    const bytes = readFileSync(join(fixtures, "../../dist", name.replace("new-", "")));
    const renamed = () =>
      String(bytes)
        .replaceAll('"joblens-worker', '"new-joblens-worker')
        .replaceAll("release-", "release-new-");
    response.writeHead(200, { "content-type": types[extname(name)] ?? "application/octet-stream" });
    response.end(isNew && ["index.html", "sw.js"].includes(name) ? renamed() : bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  await page.goto(url);
  await page.waitForFunction(() => navigator.serviceWorker.controller);

  isNew = true;
  await chooseFolder(page, "job");
  await page.goto(url);
  await expect(page.locator("meta[name=release]")).toHaveAttribute("content", /new/);
  await expect
    .poll(() => page.evaluate(async () => Boolean((await navigator.serviceWorker.ready).waiting)))
    .toBe(true);
  await page.goto("about:blank");

  server.close().closeAllConnections();
  await expect(async () => {
    await page.goto("about:blank");
    await page.waitForTimeout(500);
    await page.goto(url);
    expect(await page.locator("meta[name=release]").getAttribute("content")).toContain("new");
  }).toPass();
  await page.getByRole("button", { name: "Try an example" }).click();
  await inState(page, "ready");
  await expect(page.locator(".sentence").first()).toContainText("failed");
});
