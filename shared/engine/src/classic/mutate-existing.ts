import { describeObject, objectKey, type MutateSpec } from '@reeve/api';
import { jsonEquals } from '@reeve/json';
import { compileBlock, type Block } from '../context/block.ts';
import { EvaluationError, recover } from '../evaluation/evaluation-error.ts';
import { after, inTurn } from '../evaluation/eventually.ts';
import type { Frame } from '../evaluation/frame.ts';
import type { Site } from '../evaluation/site.ts';
import type { Eventually } from '../lookups.ts';
import { keepingIdentity } from '../patch/identity.ts';
import { compileMutation, type Mutation } from '../patch/mutation.ts';
import type { Mutated, MutatedTarget } from '../rule.ts';
import { compileTargets, type Target } from './targets.ts';

type Entry = { block: Block; mutate: Mutation };

/** A target that an earlier entry patched is patched further, so that it is written once. */
function patchTarget(
  target: Target,
  entry: Entry,
  frame: Frame,
  patched: Map<string, MutatedTarget>,
): Eventually<void> {
  const { ref, subresource } = target;
  const key = `${objectKey(ref)}/${subresource ?? ''}`;
  const read = subresource ? frame.step('subresource', ({ cluster }) => cluster.get(ref, subresource)) : target.object;
  return after(read, (stored) => {
    if (!stored) throw new EvaluationError(`subresource ${subresource} not found`);
    const { before, after: current } = patched.get(key) ?? { before: stored, after: stored };
    const inner = entry.block.enter(frame.fork(`target ${key}`).bind('target', current));
    return after(entry.block.check(inner), ({ holds }) => {
      if (!holds) return undefined;
      return after(entry.mutate(current, inner), (result) => {
        patched.set(key, { before, after: keepingIdentity(before, result), ref, ...(subresource && { subresource }) });
      });
    });
  });
}

export function compileMutateExisting(spec: MutateSpec, site: Site): (frame: Frame) => Eventually<Mutated> {
  const entries = (spec.targets ?? []).map((target, i) => {
    const own = site.at('targets', i);
    const block = compileBlock(target, own.declaring('target'));
    // The patch sees each entry's own context, so it is compiled for each.
    return {
      select: compileTargets(target, own),
      block,
      mutate: compileMutation(spec, 'target', block.site.movedTo(site)),
    };
  });
  return (frame) => {
    const patched = new Map<string, MutatedTarget>();
    const errors: string[] = [];
    const patchApart = (target: Target, entry: Entry): Eventually<void> =>
      recover(
        () => patchTarget(target, entry, frame, patched),
        (message) => void errors.push(`${describeObject(target.ref)}: ${message}`),
      );
    const done = inTurn(entries, (entry, i) =>
      recover(
        () => after(frame.step(`targets ${i}`, entry.select), (all) => inTurn(all, (one) => patchApart(one, entry))),
        (message) => void errors.push(message),
      ),
    );
    return after(done, () => ({
      targets: [...patched.values()].filter((t) => !jsonEquals(t.before, t.after)),
      errors,
    }));
  };
}
