import { readdirSync } from 'node:fs';
import path from 'node:path';
import { parseYamlDocuments } from '@reeve/yaml';
import { describe, expect } from 'vitest';
import { test } from '../harness/test-in-example.ts';

describe.concurrent('reeve test', () => {
  test('passes the example, also as PowerShell saves it', async ({ example }) => {
    example.write(
      'services.yaml',
      Buffer.from(`\uFEFF${example.read('services.yaml').replaceAll('\n', '\r\n')}`, 'utf16le'),
    );
    expect(await example.reeve('test . --remove-color --strict=true --skip_headers -f=kyverno-test.yaml')).toEqual({
      code: 0,
      stdout: expect.stringContaining('Test Summary: 3 tests passed and 0 tests failed'),
      stderr: '',
    });
  });

  test('exits 1 with a diff, and --fail-only prints nothing else', async ({ example }) => {
    example.edit('checkout-mutated.yaml', 'standard', 'gold');
    const { code, stdout } = await example.reeve('test . --fail-only');
    expect(code).toBe(1);
    expect(stdout).toMatch(/- +tier: gold\n +\+ +tier: standard/);
    expect(stdout).toContain('Test Summary: 1 out of 3 tests failed');
    expect(stdout).not.toContain('require-owner');
  });

  test('warns of a misspelt rule, which --strict fails', async ({ example }) => {
    example.edit('kyverno-test.yaml', 'rule: require-owner', 'rule: require-onwer');
    expect(await example.reeve('test .')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Excluded'),
      stderr: expect.stringContaining('has no rule "require-onwer" (did you mean "require-owner"?)'),
    });
    expect((await example.reeve('test . --strict')).code).toBe(1);
  });

  test('prints one document, in which names stay text', async ({ example }) => {
    example.edit('kyverno-test.yaml', 'policy: owner-label', `policy: '<a href="x">|&'`);
    const json = await example.reeve('test . -o json -t resource=*/scratch');
    expect(JSON.parse(json.stdout)).toEqual([
      {
        ID: 1,
        POLICY: 'owner-label',
        RULE: 'require-owner',
        RESOURCE: 'v1/Service/shop/scratch',
        RESULT: 'Pass',
        REASON: 'Ok',
      },
    ]);
    const junit = await example.reeve('test . -o junit');
    expect(junit.stdout).toMatch(/^<\?xml .*\n<testsuites tests="3" failures="1">.*<\/testsuites>\n$/s);
    expect(junit.stdout).toContain('<testsuite name="&#60;a href=&#34;x&#34;&#62;|&#38;" tests="1" failures="1">');
    expect((await example.reeve('test . -o markdown')).stdout).toContain('| 1 | \\<a href="x"\\>\\|\\& |');
  });

  test('exits 2 on bad input, and names it', async ({ example }) => {
    expect(await example.reeve('test . --git-branch main')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--git-branch is not supported'),
    });
    example.edit('policy.yaml', 'failureAction', 'failureActoin');
    expect(await example.reeve('test .')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('spec.rules[1].validate.failureActoin'),
    });
    example.edit('services.yaml', '  name: scratch', '\tname: scratch');
    expect(await example.reeve('test .')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^reeve: services.yaml: line 15: /),
    });
  });

  test('finding no test fails only with --require-tests', async ({ example }) => {
    expect((await example.reeve('test . -f other.yaml')).code).toBe(0);
    expect((await example.reeve('test . -f other.yaml --require-tests')).code).toBe(1);
  });
});

describe.concurrent('reeve apply', () => {
  test("prints Kyverno's lines, for a folder of policies and resources on standard input", async ({ example }) => {
    const { code, stdout } = await example.reeve('apply . --resources -', example.read('services.yaml'));
    expect(code).toBe(1);
    expect(stdout).toContain('Applying 2 policy rule(s) to 2 resource(s)...');
    expect(stdout).toMatch(/policy owner-label applied to shop\/Service\/checkout:\n.*tier: standard/s);
    expect(stdout).toContain(
      'policy owner-label -> resource shop/Service/scratch failed:\n1 - require-owner validation error: Say which',
    );
    expect(stdout).toContain('pass: 2, fail: 1, warn: 0, error: 0, skip: 1 \n');
  });

  test('counts an audited failure as a warning if asked to', async ({ example }) => {
    const line = 'apply policy.yaml -r services.yaml --audit-warn --warn-exit-code 3 --table';
    expect((await example.reeve(line)).code).toBe(1);
    example.edit('policy.yaml', 'Enforce', 'Audit');
    expect(await example.reeve(line)).toMatchObject({
      code: 3,
      stdout: expect.stringMatching(/shop\/Service\/scratch +Warn/),
    });
  });

  test('prints a report and nothing else', async ({ example }) => {
    const { stdout } = await example.reeve('apply policy.yaml -r services.yaml -p --output-format json');
    const report = JSON.parse(stdout);
    expect(report).toMatchObject({ kind: 'ClusterReport', summary: { pass: 2, fail: 1, skip: 1 } });
    expect(report.results.at(-1)).toMatchObject({
      rule: 'require-owner',
      result: 'fail',
      resources: [{ name: 'scratch' }],
    });
  });

  test('pipes the mutated resources, or writes them inside a folder whatever their names', async ({ example }) => {
    const [mutated] = parseYamlDocuments(example.read('checkout-mutated.yaml'));
    const piped = await example.reeve('apply policy.yaml -r services.yaml --stdin');
    expect(parseYamlDocuments(piped.stdout)).toEqual([mutated, parseYamlDocuments(example.read('services.yaml'))[1]]);
    example.edit('services.yaml', 'name: scratch', 'name: ../scratch');
    await example.reeve('apply policy.yaml -r services.yaml -o out');
    expect(readdirSync(path.join(example.folder, 'out'))).toEqual(['.._scratch-mutated.yaml', 'checkout-mutated.yaml']);
    expect(parseYamlDocuments(example.read('out/checkout-mutated.yaml'))).toEqual([mutated]);
  });

  test('generates exceptions that excuse the failures', async ({ example }) => {
    const generated = await example.reeve('apply policy.yaml -r services.yaml --generate-exceptions');
    example.write('exceptions.yaml', generated.stdout);
    expect(await example.reeve('apply policy.yaml -r services.yaml -e exceptions.yaml')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('pass: 2, fail: 0, warn: 0, error: 0, skip: 2'),
    });
  });

  test('warns of resources that no policy could judge', async ({ example }) => {
    const misspelt = example.read('checkout-mutated.yaml').replace('Service', 'service');
    expect((await example.reeve('apply . -r -', misspelt)).stderr).toContain('no such kind (did you mean "Service"?)');
    expect((await example.reeve('apply . -r -', '')).stderr).toContain('there is no resource in standard input');
  });

  test('takes variables from --set', async ({ example }) => {
    example.edit('policy.yaml', "'?*'", "'{{ request.userInfo.username }}'");
    example.edit('policy.yaml', 'spec:', 'spec:\n  background: false');
    const line = 'apply policy.yaml -r checkout-mutated.yaml --set request.userInfo.username=';
    expect((await example.reeve(`${line}payments`)).code).toBe(0);
    expect((await example.reeve(`${line}search`)).code).toBe(1);
  });

  test.for([
    ['apply policy.yaml', 'give resources with --resource'],
    ['apply services.yaml -r services.yaml', 'there is no policy in services.yaml'],
    ['apply policy.yaml -r gone.yaml', 'gone.yaml: no such file or directory'],
    ['apply https://policies.example/a.yaml -r services.yaml', 'URLs and git repositories are not supported'],
  ])('refuses "%s"', async ([line, message], { example }) => {
    expect(await example.reeve(line!)).toMatchObject({ code: 2, stderr: expect.stringContaining(message!) });
  });
});

test.concurrent('reeve jp queries, parses and describes', async ({ example }) => {
  expect((await example.reeve('jp query -u to_upper(a.b)', 'a: {b: c}')).stdout).toBe('# to_upper(a.b)\nC\n');
  expect((await example.reeve('jp query -c -i checkout-mutated.yaml spec')).stdout).toBe(
    '# spec\n{"ports":[{"port":443}]}\n',
  );
  expect((await example.reeve('jp parse a||b')).stdout).toContain('kind: or');
  expect((await example.reeve('jp function truncate')).stdout).toContain('Signature: truncate(string, number)');
  expect(await example.reeve('jp parse a[')).toMatchObject({ code: 2, stderr: expect.stringContaining('at column 3') });
});
