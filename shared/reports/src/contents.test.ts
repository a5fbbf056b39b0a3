import { expect, test } from 'vitest';
import { buildReport, contentsOf, digestOf, isSameContents, provenanceOf, revise, subjectOf } from './index.ts';

const finding = (rule, result = 'pass', message = result) => ({
  source: 'kyverno',
  policy: 'p',
  rule,
  result,
  message,
  scored: true,
});
const heard = (at, ...args) => ({ finding: finding(...args), at, heardUnder: 'f' });
const scanned = (at, ...findings) => ({ scanned: { findings, at } });
const DEFAULTS = {
  heard: [],
  stays: () => true,
  isScanCurrent: true,
  allowed: ['pass', 'fail', 'warn', 'error', 'skip'],
};
const after = (...revisions) => revisions.reduce((before, each) => revise(before, { ...DEFAULTS, ...each }), new Map());
const brief = (contents) =>
  [...contents.values()].map(({ finding, at }) => `${finding.rule} ${finding.result} ${at}`).sort();
const SUBJECT = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'web', uid: 'u' };

test('a scan replaces what scans found, keeps what was heard, and leaves the time of an unchanged result', () => {
  const contents = after(
    scanned(1, finding('a'), finding('b'), finding('c')),
    { heard: [heard(2, 'd')] },
    scanned(3, finding('a'), finding('b', 'fail')),
  );
  expect(brief(contents)).toEqual(['a pass 1', 'b fail 3', 'd pass 2']);
});

test('a scan has the last word, for as long as it is kept up', () => {
  const news = { heard: [heard(2, 'a', 'fail')] };
  expect(brief(after(scanned(1, finding('a')), news))).toEqual(['a pass 1']);
  expect(brief(after(scanned(1, finding('a')), { ...news, isScanCurrent: false }))).toEqual(['a fail 2']);
});

test('the latest heard result wins in whatever order they come, unless it is a mutation with nothing left to do', () => {
  expect(brief(after({ heard: [heard(2, 'a', 'fail')] }, { heard: [heard(1, 'a')] }))).toEqual(['a fail 2']);
  expect(brief(after({ heard: [heard(2, 'a', 'fail'), heard(1, 'a')] }))).toEqual(['a fail 2']);
  expect(brief(after({ heard: [heard(1, 'a'), heard(2, 'a', 'skip', 'no patches applied')] }))).toEqual(['a pass 1']);
});

test('a result that is not shown still removes the one before it', () => {
  const allowed = ['fail'];
  expect(brief(after({ allowed, heard: [heard(1, 'a', 'fail')] }, { allowed, heard: [heard(2, 'a')] }))).toEqual([]);
});

test('a native policy shows the worst of its bindings', () => {
  const native = (result) => ({ ...finding('p', result), source: 'ValidatingAdmissionPolicy' });
  expect(brief(after(scanned(1, native('pass'), native('fail'), native('skip'))))).toEqual(['p fail 1']);
});

test('a report reads back as it was built, and its metadata tells what a scan found', () => {
  const findings = [finding('b', 'fail'), { ...finding('a'), severity: undefined }];
  const contents = after(scanned(1_500, ...findings), { heard: [heard(2_250, 'c')] });
  const report = JSON.parse(JSON.stringify(buildReport(SUBJECT, contents, { labels: { theirs: 'kept' } })));
  expect(report.results.map(({ rule }) => rule)).toEqual(['a', 'b', 'c']);
  expect(report.summary).toEqual({ pass: 2, fail: 1, warn: 0, error: 0, skip: 0 });
  expect(report.metadata.labels).toEqual({ theirs: 'kept', 'app.kubernetes.io/managed-by': 'kyverno' });
  expect(subjectOf(report.metadata)).toEqual(SUBJECT);
  expect(brief(contentsOf(report))).toEqual(brief(contents));
  expect(isSameContents(contentsOf(report), contents)).toBe(true);
  expect(provenanceOf(report.metadata)).toEqual({
    format: 1,
    scanned: digestOf(findings.toReversed()),
    heard: { 'kyverno p c': 'f' },
  });
});

test("Kyverno's report counts as heard, and one of a later format is refused", () => {
  const report = buildReport(SUBJECT, after(scanned(1, finding('a'))));
  const annotated = (annotations) => ({ ...report, metadata: { name: 'u', annotations } });
  expect(contentsOf(annotated(undefined)).get('kyverno p a').heardUnder).toBe('');
  expect(() => contentsOf(annotated({ 'reeve.io/results': '{"format":2}' }))).toThrow('has format 2');
});
