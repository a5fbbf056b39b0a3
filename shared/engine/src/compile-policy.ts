import { findKind, splitApiVersion, type KnownKind, type KubeObject } from '@reeve/api';
import { compileCelPolicy } from './cel/compile-cel-policy.ts';
import { compileClassicPolicy } from './classic/compile-policy.ts';
import { compileCleanupPolicy } from './deletion/cleanup-policy.ts';
import { outlineProblem } from './outline.ts';
import type { Compilation, Overlook, PolicyProblem } from './compiled-policy.ts';

export interface CompileOptions {
  /** For a native admission policy. Those that name another policy are passed over. */
  bindings?: readonly KubeObject[];
  overlook?: Overlook;
}

function versionProblem({ apiVersion }: KubeObject, { kind, group, versions }: KnownKind): PolicyProblem | undefined {
  if (versions.includes(splitApiVersion(apiVersion).version)) return undefined;
  return { path: 'apiVersion', message: `${kind} is not served as ${apiVersion}: use ${group}/${versions[0]}` };
}

/** Checks a policy of any kind and compiles it. Bad input gives problems, never an exception. */
export function compilePolicy(raw: KubeObject, { bindings = [], overlook }: CompileOptions = {}): Compilation {
  const unreadable = outlineProblem(raw);
  if (unreadable) return { ok: false, problems: [unreadable] };
  const known = findKind(raw);
  if (known?.role !== 'policy') {
    const message = `${raw.kind} of ${raw.apiVersion} is not a kind of policy that Reeve supports`;
    return { ok: false, problems: [{ path: 'kind', message }] };
  }
  const isCleanup = known.kind.endsWith('CleanupPolicy');
  if (known.family === 'classic' && !isCleanup) return compileClassicPolicy(raw);
  const problem = versionProblem(raw, known);
  if (problem) return { ok: false, problems: [problem] };
  return isCleanup ? compileCleanupPolicy(raw) : compileCelPolicy(raw, bindings, overlook);
}
