import { findKind, type KubeObject } from '@reeve/api';
import {
  compileException,
  compilePolicy,
  describeProblems,
  type CompiledException,
  type CompiledPolicy,
  type Overlook,
  type PolicyProblem,
} from '@reeve/engine';
import { isJsonObject } from '@reeve/json';
import { manifestsAt } from '../files/find.ts';
import { asObject, withoutLists } from '../files/objects.ts';
import { nameOfFile, readDocuments } from '../files/read.ts';
import type { Warn } from '../formats/format.ts';
import { InputError } from '../input-error.ts';

/** An object, and the file that held it. */
export type Manifest = { file: string; object: KubeObject };

export interface RefusedPolicy {
  name: string;
  /** The file, and each problem with its field's path. */
  reason: string;
  /** It fails the checks of a classic policy, for which Kyverno's tests skip one. */
  failsChecks: boolean;
}

export interface PolicySet {
  policies: CompiledPolicy[];
  refused: RefusedPolicy[];
}

const roleOf = ({ object }: Manifest): string | undefined => findKind(object)?.role;

/** A policy of Kyverno's that Reeve has no schema for must be refused, and not passed over as a stray document. */
const isPolicy = (manifest: Manifest): boolean =>
  roleOf(manifest) === 'policy' ||
  (/^(policies\.)?kyverno\.io\//.test(manifest.object.apiVersion) && manifest.object.kind.endsWith('Policy'));

export const isException = (manifest: Manifest): boolean => roleOf(manifest) === 'exception';

function describeRefusal({ file, object }: Manifest, problems: PolicyProblem[]): string {
  return `${file}: ${object.kind} ${object.metadata.name ?? ''}: ${describeProblems(problems)}`;
}

function warningOf(manifest: Manifest, warn: Warn): Overlook {
  return (problems) => warn(`${describeRefusal(manifest, problems)}. It runs here, but a cluster would refuse it`);
}

/** A folder of policies tends to hold other things too, so they are warned of only in a file that was named. */
function manifestsIn(path: string, isNamed: boolean, warn: Warn): Manifest[] {
  const file = nameOfFile(path);
  const passOver = (what: string): Manifest[] => {
    if (isNamed) warn(`${file}: passed over ${what}, which is no policy, binding or exception`);
    return [];
  };
  return readDocuments(path)
    .flatMap(withoutLists)
    .flatMap((value) => {
      if (!isJsonObject(value) || value.kind === undefined || !(isNamed || value.apiVersion))
        return passOver('a document');
      const manifest = { file, object: asObject(value, file) };
      if (isPolicy(manifest) || roleOf(manifest)) return [manifest];
      return passOver(`a ${manifest.object.kind} of ${manifest.object.apiVersion}`);
    });
}

/** Reads files and whole folders. */
export function readManifests(places: readonly string[], warn: Warn): Manifest[] {
  return places.flatMap((place) =>
    manifestsAt(place, { recursive: true }).flatMap((found) => manifestsIn(found, found === place, warn)),
  );
}

/** As kubectl would store it: a namespaced policy or exception that names no namespace is in `default`. */
function placed(object: KubeObject): KubeObject {
  if (object.metadata.namespace || !findKind(object)?.namespaced) return object;
  return { ...object, metadata: { ...object.metadata, namespace: 'default' } };
}

export function compilePolicies(manifests: readonly Manifest[], warn: Warn): PolicySet {
  const set: PolicySet = { policies: [], refused: [] };
  for (const manifest of manifests.filter(isPolicy)) {
    const { kind, metadata } = manifest.object;
    const bindings = manifests
      .map(({ object }) => object)
      .filter(({ spec, ...binding }) => {
        return binding.kind === `${kind}Binding` && isJsonObject(spec) && spec.policyName === metadata.name;
      });
    const compiled = compilePolicy(placed(manifest.object), { bindings, overlook: warningOf(manifest, warn) });
    if (compiled.ok) {
      set.policies.push(compiled.policy);
    } else {
      const { problems, failsChecks = false } = compiled;
      set.refused.push({ name: metadata.name ?? '', reason: describeRefusal(manifest, problems), failsChecks });
    }
  }
  return set;
}

/** Throws on an exception that is wrong, since results without it would mislead. */
export function compileExceptions(manifests: readonly Manifest[], warn: Warn): CompiledException[] {
  return manifests.map((manifest) => {
    if (!isException(manifest)) throw new InputError(`${manifest.file}: a ${manifest.object.kind} is no exception`);
    const compiled = compileException(placed(manifest.object), warningOf(manifest, warn));
    if (compiled.ok) return compiled.exception;
    throw new InputError(describeRefusal(manifest, compiled.problems));
  });
}
