import { expect } from 'vitest';
import { eventually, writesTo } from '../harness/cluster.ts';
import { reeve } from '../harness/commands.ts';
import { restart } from '../harness/faults.ts';
import { numbered, trigger } from '../harness/objects.ts';
import { applyPolicy, clusterPolicy, labelledFor, setUpPolicy } from '../harness/policies.ts';
import { ADMISSION_ONLY, queueOf, reportsIn, untilResults, wantsFirst, wantsOwner } from '../harness/reports.ts';
import type { Stack } from '../harness/stack.ts';
import type { testOnStack } from '../harness/test-on-stack.ts';
import { inParallel, until } from '../harness/until.ts';

const scan = (stack: Stack, ...args: string[]) => reeve(stack.file.kubeconfig, 'scan', ...args);

/** For a stack with two replicas, on which nothing else happens meanwhile. Each test builds on the one before. */
export function testManyReports(test: ReturnType<typeof testOnStack>, count: number): void {
  const names = numbered('many', count);
  const apply = ({ kube }: Stack, some = names) =>
    inParallel(some.length, 16, (index) => kube.apply(trigger('many', some[index]!), 'gitops'));
  const expected = Object.fromEntries(names.map((name) => [name, ['many/rule-0 pass', 'many-admitted/rule-0 fail']]));

  test('killing every replica mid-run loses no result', async ({ stack }) => {
    await setUpPolicy(stack, 'many', [wantsFirst]);
    await applyPolicy(
      stack,
      clusterPolicy('many-admitted', [{ match: labelledFor('many'), ...wantsOwner }], ADMISSION_ONLY),
    );
    const applying = apply(stack, names.slice(0, count / 2));
    await until('the first reports', async () => (await reportsIn(stack, 'many')).length > 0);
    await Promise.all([applying, restart(stack, 'reports', 'SIGKILL'), apply(stack, names.slice(count / 2))]);
    await eventually(async () => expect((await queueOf(stack).usage()).messages).toBe(0), 120_000);
    await untilResults(stack, 'many', expected);
    for (const { http } of stack.processes('reports'))
      await eventually(async () =>
        expect(await (await fetch(`${http}/metrics`)).text()).toContain('reeve_report_shards_held 4'),
      );
  });

  test('applying them again, scanning and restarting write no report (R3)', async ({ stack }) => {
    const before = await writesTo(stack, 'policyreports');
    await apply(stack);
    await restart(stack, 'reports', 'SIGTERM');
    await eventually(async () => expect(await stack.metric('reports', 'report_shards_held')).toBe(8));
    const { stdout } = await until(
      'a whole scan',
      async () => {
        const ran = await scan(stack, '--policy', 'many', '-n', 'many');
        return ran.code === 0 && new RegExp(`many +kyverno +${count} +0 +0 +0 +0`).test(ran.stdout) && ran;
      },
      60_000,
    );
    expect(stdout).toMatch(/^POLICY +SOURCE +PASS +FAIL +WARN +ERROR +SKIP\n/);
    await eventually(async () => expect(await stack.metric('reports', 'scan_backlog')).toBe(0));
    expect((await queueOf(stack).usage()).messages).toBe(0);
    expect(await writesTo(stack, 'policyreports')).toBe(before);
  });

  test('the console sums their results, and reeve scan refuses what it cannot scan', async ({ stack }) => {
    const headers = { authorization: `Bearer ${stack.file.apiServer.token}` };
    const { policies } = (await (
      await fetch(`${stack.file.console}/api/results?namespace=many`, { headers })
    ).json()) as { policies: { rows: object[] } };
    expect(policies.rows).toMatchObject([
      { name: 'many-admitted', summary: { fail: count } },
      { name: 'many', summary: { pass: count } },
    ]);
    expect((await fetch(`${stack.file.console}/api/results`)).status).toBe(401);
    expect(await scan(stack, '--policy', 'absent')).toMatchObject({
      code: 2,
      stderr: 'reeve: there is no policy absent that scans run\n',
    });
  });
}
