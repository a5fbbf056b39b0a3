import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { noticeOf, policy, startReporter, widget } from './reporter.test-support.ts';

const soon = (check) => vi.waitFor(check, { interval: 5, timeout: 4_000 });

describe('a result that was sent', () => {
  test('waits for a policy that the watch has not brought, and holds up no other', async () => {
    const [seen, unseen] = [policy('seen'), policy('unseen')];
    const { store, reporter, reports, setPolicies } = startReporter(seen);
    const notice = { ...noticeOf(store.put(widget('a')), seen, unseen), at: Date.now() - 45_000 };
    const left = await reporter.filing.file([notice], 'live');
    expect(reports()).toEqual({ a: ['seen'] });
    expect((await reporter.filing.file(left, 'live'))[0]).toBe(left[0]);
    setPolicies(seen, unseen);
    expect(await reporter.filing.file(left, 'live')).toEqual([]);
    expect(reports()).toEqual({ a: ['seen', 'unseen'] });
  });

  test('is dropped at once if its policy stays out of reports', async () => {
    const silent = policy('silent', { labels: { 'reports.kyverno.io/disabled': '' } });
    const { store, reporter, reports } = startReporter(silent);
    expect(await reporter.filing.file([noticeOf(store.put(widget('a')), silent)], 'live')).toEqual([]);
    expect(reports()).toEqual({});
  });

  test("does not pass to its policy's successor of the same name", async () => {
    const { store, reporter, reports } = startReporter(policy('p', { uid: 'second' }));
    const notice = { ...noticeOf(store.put(widget('a')), policy('p', { uid: 'first' })), at: Date.now() - 61_000 };
    expect(await reporter.filing.file([notice], 'live')).toEqual([]);
    expect(reports()).toEqual({});
  });

  test('goes if the match left its resource out while it was in the stream', async () => {
    const { store, reporter, reports } = startReporter(policy('p', { generation: 2, namespaces: ['kept'] }));
    const objects = [widget('a'), widget('b', { namespace: 'kept' })].map((each) => store.put(each));
    await reporter.filing.file(
      objects.map((each) => noticeOf(each, policy('p'))),
      'live',
    );
    await soon(() => expect(reports()).toEqual({ b: ['p'] }));
  });

  test.each([
    ['live', ['Widget']],
    ['bulk', []],
  ])('in the %s lane takes the reads %j', async (lane, reads) => {
    const { store, reporter, reports } = startReporter(policy('p'));
    await reporter.filing.file([noticeOf(store.put(widget('a')), policy('p'))], lane);
    expect([reports(), store.reads]).toEqual([{ a: ['p'] }, reads]);
  });
});

describe('a scanned result', () => {
  const [first, second] = ['first', 'second'].map((name) => policy(name, { background: true }));

  async function scanned(...names) {
    const scene = startReporter(first, second);
    for (const name of names) scene.store.put(widget(name));
    await soon(() => expect(Object.keys(scene.reports())).toHaveLength(names.length));
    return scene;
  }

  test('stays while discovery lacks its kind, and goes once no rule names the kind', async () => {
    const { store, reporter, reports, setPolicies } = await scanned('a');
    const served = store.served.splice(0);
    setPolicies(first, second);
    await soon(() => expect(reporter.scanner.scans).toEqual([]));
    await reporter.writer.settled();
    expect(reports()).toEqual({ a: ['first', 'second'] });
    store.served = served;
    setPolicies();
    await soon(() => expect(reports()).toEqual({}));
  });

  test('goes with its policy though the resource is stuck on a finalizer, which gets no new report', async () => {
    const { store, reporter, reports, setPolicies } = await scanned('a');
    for (const name of ['a', 'b']) store.put(widget(name, { deletionTimestamp: '2030-01-01T00:00:00Z' }));
    setPolicies(second);
    await soon(() => expect([reports().a, reporter.scanner.scans[0].backlog]).toEqual([['second'], 0]));
    expect(reports()).toEqual({ a: ['second'] });
  });

  test('goes half a minute after a deletion that the collector missed, and not on the word of the watch alone', async () => {
    const { store, reporter, reports, setPolicies } = await scanned('alive', 'gone', 'unseen');
    const clock = vi.spyOn(performance, 'now');
    onTestFinished(() => clock.mockRestore());
    const roundAt = async (now) => {
      const before = reporter.scanner.catalogue;
      clock.mockReturnValue(now);
      setPolicies(first, second);
      await soon(() => expect(reporter.scanner.catalogue).not.toBe(before));
    };
    await store.delete(widget('gone'));
    reporter.scanner.scans[0].sink.remove(widget('unseen'));
    store.reads.length = 0;
    await roundAt(1_000);
    await roundAt(30_999);
    expect(store.reads).toEqual([]);
    await roundAt(31_000);
    await soon(() => expect(store.reads.filter((kind) => kind === 'Widget')).toHaveLength(2));
    expect(Object.keys(reports())).toEqual(['alive', 'unseen']);
  });

  test('goes when a delete orphans its report, and not when the resource is still there', async () => {
    const { store, reports } = await scanned('alive', 'going', 'gone');
    store.put(widget('going', { deletionTimestamp: '2030-01-01T00:00:00Z' }));
    await store.delete(widget('gone'));
    for (const report of store.all('PolicyReport'))
      store.put({ ...report, metadata: { ...report.metadata, ownerReferences: undefined } });
    await soon(() => expect(Object.keys(reports())).toEqual(['alive']));
  });
});
