import { refOf, type KubeObject, type ObjectRef } from '@reeve/api';
import { jsonEquals } from '@reeve/json';
import type { KubeClient } from '@reeve/kube';
import type { InstallKey, RecordedOutput, RuleResult } from '@reeve/requests';
import type { Fights } from './fights.ts';
import { digestOf, recordOf } from './plan/inventory.ts';
import type { Plan, Step, Write } from './plan/plan.ts';
import { isImmutableField } from './write-errors.ts';

const FIELD_MANAGER = 'reeve-generate';

export interface Written {
  action: Write['action'];
  rule: string;
  object: ObjectRef;
}

export interface Writer {
  kube: KubeClient;
  key: InstallKey;
  /** Gains the id of each patch that is applied. */
  applied: Set<string>;
  fights?: Fights;
  onWrite(written: Written): void;
}

export interface Applied {
  results: RuleResult[];
  errors: { rule: string; object?: ObjectRef; error: unknown }[];
}

export function subjectOfWrite(write: Write): ObjectRef {
  return write.action === 'mutate' ? write.ref : refOf('object' in write ? write.object : write.before);
}

async function update(
  kube: KubeClient,
  { before, object, gentler }: Write & { action: 'update' },
): Promise<KubeObject> {
  try {
    return await kube.update(object);
  } catch (error) {
    // The server fills in fields that it then refuses to unset, such as a Job's selector.
    if (!gentler || !isImmutableField(error) || jsonEquals(gentler, object)) throw error;
    return jsonEquals(gentler, before) ? before : kube.update(gentler);
  }
}

async function perform(write: Write, { kube, applied }: Writer): Promise<KubeObject | undefined> {
  switch (write.action) {
    case 'create':
      return kube.create(write.object);
    case 'apply':
      return kube.apply(write.object, FIELD_MANAGER);
    case 'update':
      return update(kube, write);
    case 'delete':
      await kube.delete(write.before);
      return undefined;
    case 'mutate':
      await kube.update(write.object, write);
      applied.add(write.id);
      return undefined;
  }
}

function recordAfter({ tracking }: Step, stored: KubeObject | undefined, key: InstallKey): RecordedOutput | undefined {
  return (
    tracking && stored && recordOf(stored, tracking.created, tracking.wanted && digestOf(tracking.wanted, stored, key))
  );
}

/** Makes a plan's writes in order. One that fails holds up none of the others. */
export async function applyPlan(plan: Plan, writer: Writer): Promise<Applied> {
  const applied: Applied = { results: [], errors: [] };
  for (const { rule, steps, errors, memory, mayChange, onRecord } of plan.rules) {
    const errorsBefore = applied.errors.length;
    applied.errors.push(...errors.map((error) => ({ rule, error })));
    const outputs: RecordedOutput[] = [];
    for (const step of steps) {
      const { write } = step;
      let recorded = step.recorded;
      try {
        if (write) {
          const object = subjectOfWrite(write);
          const made = writer.fights?.permit(object, write, step.intent);
          recorded = recordAfter(step, await perform(write, writer), writer.key);
          made?.();
          writer.onWrite({ action: write.action, rule, object });
        }
      } catch (error) {
        applied.errors.push({ rule, object: write && subjectOfWrite(write), error });
      }
      if (recorded) outputs.push(recorded);
    }
    const failed = applied.errors.length > errorsBefore;
    const result = { rule, outputs, ...memory, stamped: failed ? undefined : memory.stamped };
    if (outputs.length > 0 || mayChange || (failed && onRecord)) applied.results.push(result);
  }
  return applied;
}
