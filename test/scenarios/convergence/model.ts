import fc from 'fast-check';

export const TRIGGERS = ['t0', 't1', 't2'];
export const SOURCES = ['s0', 's1', 's2'];
/**
 * Every policy synchronises and covers existing triggers. The first two make an output for each trigger from its
 * value, and `lookup` from that of `s0`. `list` copies `s0` and `s1` while they are labelled, and `copy` copies `s2`:
 * all triggers want those same copies.
 */
export const POLICIES = ['classic', 'cel', 'lookup', 'list', 'copy'] as const;
export type PolicyName = (typeof POLICIES)[number];

const OUTPUTS = [...SOURCES, ...TRIGGERS.flatMap((name) => ['classic', 'cel', 'lookup'].map((by) => `${name}-${by}`))];

export type Step =
  | { act: 'put'; of: 'triggers' | 'sources'; name: string; labelled: boolean; value: string }
  | { act: 'put'; of: 'policies'; name: PolicyName; value: string }
  | { act: 'delete'; of: 'triggers' | 'sources' | 'policies' | 'outputs'; name: string }
  | { act: 'tamper'; of: 'outputs'; name: string };

type Entry = { labelled?: boolean; value: string };
export type World = Record<'triggers' | 'sources' | 'policies', Record<string, Entry | undefined>>;

export const EMPTY_WORLD: World = { triggers: {}, sources: {}, policies: {} };

export function after(world: World, step: Step): World {
  if (step.of === 'outputs') return world;
  return { ...world, [step.of]: { ...world[step.of], [step.name]: step.act === 'put' ? step : undefined } };
}

export interface Wish {
  policy: PolicyName;
  trigger: string;
  output: string;
  value: string;
}

export function wishesOf({ triggers, sources, policies }: World): Wish[] {
  return TRIGGERS.filter((name) => triggers[name]?.labelled).flatMap((trigger) => {
    const made = (policy: PolicyName) =>
      [policy, `${trigger}-${policy}`, `${policies[policy]?.value}-${triggers[trigger]?.value}`] as const;
    const candidates = [
      made('classic'),
      made('cel'),
      ['lookup', `${trigger}-lookup`, sources.s0?.value] as const,
      ...['s0', 's1'].map((name) => ['list', name, sources[name]?.labelled ? sources[name].value : undefined] as const),
      ['copy', 's2', sources.s2?.value] as const,
    ];
    return candidates.flatMap(([policy, output, value]) =>
      policies[policy] && value ? { policy, trigger, output, value } : [],
    );
  });
}

/** A GeneratingPolicy's copy outlives it, in whatever state it was left. */
export const isUnpredictable = (world: World, output: string): boolean => output === 's2' && !world.policies.copy;

const value = fc.constantFrom('a', 'b', 'c', 'd');
const labelled = fc.constantFrom(true, true, true, false);
const stepOf = (act: string, of: string, names: readonly string[], rest = {}) =>
  fc.record({
    act: fc.constant(act),
    of: fc.constant(of),
    name: fc.constantFrom(...names),
    ...rest,
  }) as fc.Arbitrary<Step>;

const step = fc.oneof(
  { weight: 5, arbitrary: stepOf('put', 'triggers', TRIGGERS, { labelled, value }) },
  { weight: 4, arbitrary: stepOf('put', 'sources', SOURCES, { labelled, value }) },
  { weight: 4, arbitrary: stepOf('put', 'policies', POLICIES, { value }) },
  { weight: 2, arbitrary: stepOf('delete', 'triggers', TRIGGERS) },
  { weight: 2, arbitrary: stepOf('delete', 'sources', SOURCES) },
  { weight: 2, arbitrary: stepOf('delete', 'policies', POLICIES) },
  { weight: 2, arbitrary: stepOf('delete', 'outputs', OUTPUTS) },
  { weight: 2, arbitrary: stepOf('tamper', 'outputs', OUTPUTS) },
);

/** The first burst puts everything in place, so that the others have something to disturb. */
export function burstsFor(seed: number, count: number): Step[][] {
  const full = { act: 'put', labelled: true, value: 'a' } as const;
  const opening: Step[] = [
    ...POLICIES.map((name): Step => ({ ...full, of: 'policies', name })),
    ...SOURCES.map((name): Step => ({ ...full, of: 'sources', name })),
    ...TRIGGERS.map((name): Step => ({ ...full, of: 'triggers', name })),
  ];
  return [
    opening,
    ...fc.sample(fc.array(step, { minLength: 6, maxLength: 14 }), { seed, numRuns: count, unbiased: true }),
  ];
}
