import {
  deletingPolicySchema,
  generatingPolicySchema,
  imageValidatingPolicySchema,
  mutatingAdmissionPolicySchema,
  mutatingPolicySchema,
  parseFields,
  policyBindingSchema,
  validatingAdmissionPolicySchema,
  validatingPolicySchema,
  type KubeObject,
  type Parsed,
  type PolicyBinding,
} from '@reeve/api';
import { isJsonObject } from '@reeve/json';
import { compileImageValidatingPolicy } from '../images/cel/image-validating-policy.ts';
import type { Compilation, Overlook } from '../compiled-policy.ts';
import { compileDeletingPolicy } from './deleting-policy.ts';
import { compileGeneratingPolicy } from './generation/compile-generating-policy.ts';
import { compileMutatingAdmissionPolicy } from './mutation/compile-mutating-admission-policy.ts';
import { compileMutatingPolicy } from './mutation/compile-mutating-policy.ts';
import { compileValidatingAdmissionPolicy } from './validating-admission-policy.ts';
import { compileValidatingPolicy } from './validating-policy.ts';

type Compiler = (raw: KubeObject, bindings: readonly PolicyBinding[], overlook?: Overlook) => Compilation;

function compilerOf<TPolicy>(
  schema: Parameters<typeof parseFields<TPolicy>>[0],
  compile: (policy: TPolicy, bindings: readonly PolicyBinding[], overlook?: Overlook) => Compilation,
): Compiler {
  return (raw, bindings, overlook) => {
    const parsed = parseFields(schema, raw);
    return parsed.ok ? compile(parsed.value, bindings, overlook) : parsed;
  };
}

/** A `Namespaced` kind shares the entry of its cluster-wide one. */
const COMPILERS: Record<string, Compiler> = {
  ValidatingPolicy: compilerOf(validatingPolicySchema, compileValidatingPolicy),
  MutatingPolicy: compilerOf(mutatingPolicySchema, compileMutatingPolicy),
  GeneratingPolicy: compilerOf(generatingPolicySchema, compileGeneratingPolicy),
  DeletingPolicy: compilerOf(deletingPolicySchema, (policy, _, overlook) => compileDeletingPolicy(policy, overlook)),
  ImageValidatingPolicy: compilerOf(imageValidatingPolicySchema, compileImageValidatingPolicy),
  ValidatingAdmissionPolicy: compilerOf(validatingAdmissionPolicySchema, compileValidatingAdmissionPolicy),
  MutatingAdmissionPolicy: compilerOf(mutatingAdmissionPolicySchema, compileMutatingAdmissionPolicy),
};

/** Those of `candidates` that name the policy. */
function readBindings({ kind, metadata }: KubeObject, candidates: readonly KubeObject[]): Parsed<PolicyBinding[]> {
  const bindings: PolicyBinding[] = [];
  for (const raw of candidates) {
    if (raw.kind !== `${kind}Binding` || !isJsonObject(raw.spec) || raw.spec.policyName !== metadata.name) continue;
    const parsed = parseFields(policyBindingSchema, raw);
    if (!parsed.ok) {
      const place = `in the binding ${raw.metadata.name}`;
      return {
        ok: false,
        problems: parsed.problems.map(({ path, message }) => ({ path, message: `${place}: ${message}` })),
      };
    }
    bindings.push(parsed.value);
  }
  return { ok: true, value: bindings };
}

/** A policy of `policies.kyverno.io`, or one of Kubernetes' own. */
export function compileCelPolicy(raw: KubeObject, candidates: readonly KubeObject[], overlook?: Overlook): Compilation {
  const compile = COMPILERS[raw.kind.replace(/^Namespaced/, '')];
  if (!compile) return { ok: false, problems: [{ path: 'kind', message: `${raw.kind} is not supported by Reeve` }] };
  const bindings = readBindings(raw, candidates);
  return bindings.ok ? compile(raw, bindings.value, overlook) : bindings;
}
