import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { restartDelayMs } from './supervised-process.ts';
import { Supervisor } from './supervisor.ts';

vi.setConfig({ testTimeout: 30_000 });

let logs, events, supervisor;
beforeEach(() => {
  logs = fs.mkdtempSync(path.join(os.tmpdir(), 'reeve logs '));
  events = [];
  supervisor = new Supervisor(logs, (event) => events.push(event));
});
afterEach(async () => {
  await supervisor.stop();
  fs.rmSync(logs, { recursive: true });
});

const eventually = (read) => expect.poll(read, { timeout: 20_000 });
const logOf = (name) => fs.readFileSync(path.join(logs, `${name}.log`), 'utf8');
const shell = (name, script) => ({ name, command: '/bin/sh', args: ['-c', script], env: process.env });
const neverReady = (name, timeoutMs = 20_000, signal = new AbortController().signal) =>
  supervisor.waitUntil(name, async () => false, { timeoutMs, signal });

test('a killed process comes back at once, under a new pid', async () => {
  supervisor.run({ ...shell('worker-0', 'echo $$; exec sleep 60'), addresses: { http: 'http://a' } }, 'service');
  const [{ pid }] = supervisor.list();
  await eventually(() => logOf('worker-0')).toBe(`${pid}\n`);
  process.kill(pid, 'SIGKILL');

  await eventually(() => events).toMatchObject([
    { type: 'started', name: 'worker-0', pid },
    { type: 'exited', signal: 'SIGKILL', restartInMs: 0, logFile: path.join(logs, 'worker-0.log') },
    { type: 'restarted' },
  ]);
  expect(supervisor.list()).toEqual([{ name: 'worker-0', pid: events[2].pid, http: 'http://a' }]);
  await eventually(() => logOf('worker-0')).toBe(`${pid}\n${events[2].pid}\n`);
});

test('later restarts back off, up to a cap', () => {
  expect([0, 1, 2, 3, 6, 5000].map(restartDelayMs)).toEqual([0, 250, 500, 1000, 5000, 5000]);
});

test('waiting for a process that keeps dying fails with the end of its log', async () => {
  supervisor.run(shell('broken', 'echo "bad flag" >&2; exit 3'), 'service');
  await expect(neverReady('broken')).rejects.toThrow(/broken keeps dying \(exit code 3\)[^]*broken\.log:\nbad flag/);
});

test('waiting for a program that does not exist names the cause', async () => {
  supervisor.run({ name: 'absent', command: path.join(logs, 'absent'), args: [], env: {} }, 'service');
  await expect(neverReady('absent')).rejects.toThrow(/absent keeps dying \(spawn .* ENOENT\)/);
  expect(supervisor.list()).toEqual([]);
});

test('a wait ends at its deadline, or when aborted', async () => {
  supervisor.run(shell('slow', 'exec sleep 60'), 'service');
  await expect(neverReady('slow', 100)).rejects.toThrow('slow was not ready after 0.1 s');
  await expect(neverReady('slow', 20_000, AbortSignal.abort(new Error('enough')))).rejects.toThrow('enough');
});

test('a name must be new, and fit for a file', () => {
  supervisor.run(shell('one', 'exec sleep 60'), 'service');
  expect(() => supervisor.run(shell('one', ''), 'service')).toThrow('already has a process named one');
  expect(() => supervisor.run(shell('../two', ''), 'service')).toThrow('"../two" cannot name a process');
});

test('stopping goes tier by tier, wakes a suspended process, and restarts nothing', async () => {
  const order = path.join(logs, 'order');
  for (const tier of ['storage', 'service', 'server']) {
    supervisor.run(shell(tier, `trap 'echo ${tier} >> "${order}"; exit' TERM; sleep 60 & echo up; wait`), tier);
    await eventually(() => logOf(tier)).toBe('up\n');
  }
  process.kill(supervisor.list()[1].pid, 'SIGSTOP');
  await supervisor.stop();

  expect(fs.readFileSync(order, 'utf8')).toBe('service\nserver\nstorage\n');
  expect(events.map(({ type }) => type)).toEqual(['started', 'started', 'started']);
  expect(() => supervisor.run(shell('late', ''), 'service')).toThrow('the stack has stopped');
});

test('a process that ignores SIGTERM is killed', async () => {
  supervisor.run(shell('stubborn', "trap '' TERM; echo up; exec sleep 60"), 'server');
  await eventually(() => logOf('stubborn')).toBe('up\n');
  await supervisor.stop();
  expect(() => process.kill(events[0].pid, 0)).toThrow('ESRCH');
});

test("children die when the supervisor's whole process group is killed", async () => {
  // An orphan can linger as a zombie, so the child shows that it lives by holding a connection.
  const server = net.createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const args = ['-e', `require('net').connect(${server.address().port}, '127.0.0.1')`];
  const script = `
    import { Supervisor } from ${JSON.stringify(new URL('supervisor.ts', import.meta.url).href)};
    const spec = ${JSON.stringify({ name: 'child', command: process.execPath, args, env: {} })};
    new Supervisor(process.argv[1], () => {}).run(spec, 'service');`;
  const parent = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, logs], {
    detached: true,
  });
  onTestFinished(() => void parent.kill('SIGKILL'));
  const [lifeline] = await once(server, 'connection');
  onTestFinished(() => void lifeline.destroy());
  lifeline.resume();

  process.kill(-parent.pid, 'SIGKILL');
  await eventually(() => lifeline.closed).toBe(true);
});
