import {
  EVENT_SORTS,
  SYNCHRONISED_SORTS,
  TTL_SECONDS,
  type History,
  type Listed,
  type Operation,
  type Present,
  type Span,
} from './evidence.ts';

export interface Verdict {
  violations: string[];
  /** The losses that the docs allow, by cause. */
  losses: Record<string, number>;
}

/** Of several faults in a row. */
const LONGEST_NATS_OUTAGE_MS = 60_000;

const isOneOf = (sorts: readonly string[], sort: string | undefined): boolean => sorts.includes(sort ?? '');
const overlap = (a: Span, b: Span): boolean => a.from <= b.to && b.from <= a.to;
const show = (data: object | undefined): string => JSON.stringify(data && Object.entries(data).sort());

function* checkOperations({ operations }: History, objects: Map<string, Listed>): Generator<string> {
  for (const { name, value, outcome } of operations) {
    if (value.startsWith('bad') && (outcome === 'stored' || objects.get(name)?.data.value === value))
      yield `${name} was admitted with the violating value ${value}`;
  }
  const latest = new Map(operations.filter(({ outcome }) => outcome !== 'refused').map((each) => [each.name, each]));
  for (const { name, sort, verb, value, outcome } of latest.values()) {
    const found = objects.get(name)?.data.value;
    if (sort === 'doomed' && found) yield `${name} outlived its TTL`;
    if (sort !== 'doomed' && outcome === 'stored' && found !== (verb === 'delete' ? undefined : value))
      yield `${name} holds ${found} after its user's ${verb} with ${value}`;
  }
}

function* checkSynchronised({ inputs }: Present, objects: Map<string, Listed>): Generator<string> {
  const wanted = new Map<string, object>();
  for (const { name, labels, data } of objects.values()) {
    if (!isOneOf(SYNCHRONISED_SORTS, labels.trigger)) continue;
    const generated = { value: data.value, setting: inputs.setting, edition: inputs.editions[labels.trigger!] };
    wanted.set(`${name}-out`, labels.trigger === 'clone' ? { value: inputs.source } : generated);
  }
  for (const [name, data] of wanted) {
    const found = show(objects.get(name)?.data);
    if (found !== show(data)) yield `${name} should hold ${show(data)}, and ${found ? `holds ${found}` : 'is missing'}`;
  }
  for (const name of objects.keys()) if (name.endsWith('-out') && !wanted.has(name)) yield `${name} is not wanted`;
}

function excuseFor(creation: Operation, history: History, present: Present): string | undefined {
  const { sort, uid = '', from, to, warned } = creation;
  if (from < (history.wipedAt ?? 0)) return "NATS's storage was destroyed";
  if (present.unconfirmed.includes(uid) && !present.configMaps.some((each) => each.uid === uid))
    return 'the trigger was deleted before it was confirmed';
  if (sort !== 'once-cel') return undefined;
  const inOutbox = { from, to: to + LONGEST_NATS_OUTAGE_MS };
  const [cause, outages] = warned
    ? ['the outbox was killed', history.admissionOutages.filter((each) => each.killed && overlap(each, inOutbox))]
    : ['no admission replica answered', history.admissionOutages.filter((each) => overlap(each, creation))];
  return outages.length > 0 ? `under Ignore, ${cause}` : undefined;
}

/** An event leaves a mark that is named by its value: an object of its own, or a key in one of the targets. */
function checkEvents(history: History, present: Present, objects: Map<string, Listed>): Verdict {
  const verdict: Verdict = { violations: [], losses: {} };
  const marks = new Set<string>();
  for (const { name, data } of objects.values()) {
    if (name.startsWith('mark-')) marks.add(data.value!);
    if (name.startsWith('target-')) Object.keys(data).forEach((value) => marks.add(value));
  }
  for (const creation of history.operations) {
    const { verb, sort, name, value, outcome } = creation;
    if (verb !== 'create' || !isOneOf(EVENT_SORTS, sort)) continue;
    const admitted = outcome === 'stored' || (outcome === 'unknown' && objects.get(name)?.data.value === value);
    if (!admitted || marks.delete(value)) continue;
    const excuse = excuseFor(creation, history, present);
    if (excuse) verdict.losses[excuse] = (verdict.losses[excuse] ?? 0) + 1;
    else verdict.violations.push(`the creation of ${name} with ${value} was admitted, and had no effect`);
  }
  for (const value of marks) verdict.violations.push(`${value} had an effect, and belongs to no admitted creation`);
  return verdict;
}

/** The times at which a trigger may have been absent or unlabelled, after it first existed. */
function unwantedSpans(operations: Operation[]): Span[] {
  const spans: Span[] = [];
  for (const { verb, outcome, from, to } of operations) {
    const open = spans.at(-1)?.to === Infinity ? spans.at(-1) : undefined;
    if (!open && outcome !== 'refused' && (verb === 'delete' || verb === 'unlabel')) spans.push({ from, to: Infinity });
    if (open && outcome === 'stored' && (verb === 'create' || verb === 'relabel')) open.to = to;
  }
  return spans;
}

function* checkWrites({ operations, reeveWrites }: History): Generator<string> {
  const bornAt = new Map<string, number>();
  // The proxies share this process, so a slow check would cut Reeve off while it is meant to settle.
  const byName = new Map<string, Operation[]>(operations.map(({ name }) => [name, []]));
  for (const operation of operations) byName.get(operation.name)!.push(operation);
  for (const { at, by, verb, name, status, blind } of reeveWrites) {
    if (blind) yield `${by} sent the ${verb} of ${name} without a precondition`;
    if (verb === 'update' || (status ?? 200) >= 300) continue;
    const ofOwner = byName.get(name.replace(/-out$/, '')) ?? [];
    if (verb === 'create') {
      if (status) bornAt.set(name, at);
      if (name.endsWith('-out') && !ofOwner.some(({ outcome, from }) => outcome !== 'refused' && from <= at))
        yield `${by} created ${name} for a trigger that had not been admitted`;
      continue;
    }
    const [first] = ofOwner;
    const life = { from: bornAt.get(name) ?? 0, to: at };
    // A creationTimestamp counts whole seconds.
    const expired = first?.sort === 'doomed' && at >= first.from + (TTL_SECONDS - 1) * 1000;
    const unwanted = name.endsWith('-out') && unwantedSpans(ofOwner).some((span) => overlap(span, life));
    if (!expired && !unwanted)
      yield `${by} deleted ${name} at ${new Date(at).toISOString()}, which was wanted throughout`;
  }
}

/** The audited policies want a value that ends in an even digit. */
function* checkReports({ configMaps, reports }: Present): Generator<string> {
  const unmatched = new Map(reports.map(({ uid, results }) => [uid, results]));
  for (const { name, uid, labels, data } of configMaps) {
    const result = /[02468]$/.test(data.value ?? '') ? 'pass' : 'fail';
    const expected = labels.trigger ? [`audit ${result}`, `audit-cel ${result}`] : [];
    const found = (unmatched.get(uid) ?? [])
      .filter(({ policy }) => policy.startsWith('audit'))
      .map(({ policy, result }) => `${policy} ${result}`);
    unmatched.delete(uid);
    if (found.sort().join() !== expected.join()) yield `the report of ${name} has [${found}] for [${expected}]`;
  }
  for (const uid of unmatched.keys()) yield `the report ${uid} has no resource`;
}

/** Judges a run by the promises in docs/reliability.md. It imports nothing of Reeve's, so it shares no fault with it. */
export function check(history: History, present: Present): Verdict {
  const objects = new Map(present.configMaps.map((each) => [each.name, each]));
  const { violations, losses } = checkEvents(history, present, objects);
  violations.push(
    ...history.crashes.map((name) => `${name} ended by itself`),
    ...checkOperations(history, objects),
    ...checkSynchronised(present, objects),
    ...checkWrites(history),
    ...checkReports(present),
  );
  if (present.backlog === undefined) violations.push('the stream does not exist');
  else if (present.backlog > 0) violations.push(`the stream still holds ${present.backlog} messages`);
  return { violations, losses };
}
