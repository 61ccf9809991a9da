/** Neither PowerShell nor Windows is needed: the dialect and the working folder decide how a command is read. */
import { beforeAll, expect, test } from "vitest";
import { glance } from "../../src/shell/glance.js";
import { foresee, inShort, scratchRepositories } from "./scratch.js";

const makeRepository = scratchRepositories();
let root: string;
beforeAll(() => {
  root = makeRepository();
});

test.each([
  ["'x' > a.ts", ">a.ts"],
  ["echo x>>src\\x.ts", "+src/x.ts"],
  ['npm test *> "my file.ts"', ">my file.ts"],
  ["npm test 2>&1 > $null; npm test 2>$null; npm test | Out-Null"],
  ["Set-Content -Path .\\a.ts -Value 'x' -Encoding utf8", ">a.ts"],
  ["(Get-Content a.ts) -replace 'a', 'b' | Set-Content a.ts", "+a.ts"],
  ["$text = Get-Content a.ts -Raw; Set-Content a.ts $text.Replace('a', 'b')", "+a.ts"],
  ["@'\nrm b.ts > c.md\n'@ | Out-File -Encoding utf8 a.ts", ">a.ts"],
  ["'x' | Out-File a.ts -Append; Add-Content b.ts x", "+a.ts", "+b.ts"],
  ["Remove-Item -Recurse -Force src", "-src"],
  ["del a.ts, b.ts; remove-item src\\*.ts", "-a.ts", "-b.ts", "-src/x.ts", "-src/y.ts"],
  ["Remove-Item a.ts -WhatIf"],
  ["Copy-Item a.ts -Destination out", ">out/a.ts"],
  ["Move-Item a.ts m.ts; Rename-Item src\\x.ts w.ts", "-a.ts", ">m.ts", "-src/x.ts", ">src/w.ts"],
  ["New-Item -ItemType Directory -Force out; New-Item n.ts", "+n.ts"],
  ["$File = 'a.ts'; Remove-Item $file", "-a.ts"],
  ["Remove-Item $env:TEMP\\a.ts; Remove-Item (Join-Path $dir a.ts)"],
  ["Set-Location src; git checkout -- .", "!src/x.ts"],
  ["& git.exe restore `\n src/x.ts", "!src/x.ts"],
  ["npm test; if ($LASTEXITCODE -ne 0) { git restore a.ts }", "!a.ts"],
  ["git switch old", "~c.md"],
  ['Write-Host \'a > a.ts\' "rm b.ts; `" > c.md" # > c.md'],
  ["Get-ChildItem src | Where-Object { $_.Length -gt 1 } | Select-String rm"],
])("PowerShell: %j", async (command, ...expected) => {
  expect(inShort(foresee(command, root, "powershell"), root)).toEqual(expected);
  if (expected.length > 0) expect(glance(command, root, "powershell").harmless).toBe(false);
});

test("PowerShell that is started from Bash is read as PowerShell", async () => {
  const effects = foresee(`powershell.exe -NoProfile -Command "Remove-Item a.ts"`, root);
  expect(inShort(effects, root)).toEqual(["-a.ts"]);
});

test.each([
  ["bash", "echo x > /c/work/x", "C:\\work\\x"],
  ["bash", "rm /d/other/x", "D:\\other\\x"],
  ["bash", "sed -i s/a/b/ C:/work/src/x", "C:\\work\\src\\x"],
  ["bash", "tee 'C:\\work\\x'", "C:\\work\\x"],
  ["bash", "cd /c/work/src && rm ../x", "C:\\work\\x"],
  ["bash", "ls > /dev/null 2> NUL", undefined],
  ["powershell", "'x' > src\\x", "C:\\work\\src\\x"],
  ["powershell", "Remove-Item D:\\other\\x", "D:\\other\\x"],
  ["powershell", "'x' > /c/x", "C:\\c\\x"],
] as const)("on Windows, %s reads %j as a write to %s", async (dialect, command, path) => {
  expect(foresee(command, "C:\\work", dialect)).toMatchObject(path ? [{ path }] : []);
});
