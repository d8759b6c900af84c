import { chooseFolder, download, expect, openTab, test } from "./helpers.js";

test("a dropped program is checked against its variables, and its listings download", async ({
  page,
}) => {
  await chooseFolder(page, "programs/job");
  const overview = page.getByRole("tabpanel");
  await expect(overview).toContainText(
    "hidden.w_0 is (5, 3) in the pruned program but (4, 3) in the training program.",
  );
  await expect(overview).toContainText("hidden.b_0 has 1 NaN value.");
  const tab = await openTab(page, "Programs");
  const listing = await download(page, tab.getByRole("button", { name: "ops.log" }));
  expect(String(listing)).toContain(
    `{'type': 'mul', 'input_arg_names': "['x', 'hidden.w_0']", ` +
      `'output_arg_names': "['hidden.tmp_0']"}`,
  );
});
