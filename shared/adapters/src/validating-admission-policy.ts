import { matchResourcesSchema } from '@reeve/api';
import { compileMatchResources } from '@reeve/engine';
import * as z from 'zod';
import { counted, digest, type Adapter } from './adapter.ts';
import { admissionReach, describeTargets } from './admission-reach.ts';
import { readSelector } from './selection.ts';
import { admissionTraits, CHECK_HINT, STRENGTHS, type Strength } from './strength.ts';

const policySchema = z.object({
  matchConstraints: matchResourcesSchema,
  failurePolicy: z.string().default('Fail'),
  validations: z.array(z.object({ expression: z.string(), message: z.string().optional() })).default([]),
});
const bindingSchema = z.object({
  matchResources: matchResourcesSchema.optional(),
  validationActions: z.array(z.string()).default([]),
});

function strengthOf(actions: string[]): Strength {
  if (actions.includes('Deny')) return STRENGTHS.deny;
  return actions.includes('Warn') ? STRENGTHS.warn : STRENGTHS.audit;
}

/** One record for each binding: without one, a policy does nothing. */
export const validatingAdmissionPolicy: Adapter = {
  name: 'validatingadmissionpolicy',
  claims: ['validatingadmissionpolicies.admissionregistration.k8s.io'],
  isContextual: true,
  parse({ metadata: { name = '' }, spec }, surroundings) {
    const { matchConstraints, failurePolicy, validations } = policySchema.parse(spec);
    const matcher = compileMatchResources(matchConstraints);
    return surroundings.bindingsOf(name).map(({ metadata: { name: binding }, spec: bound }) => {
      const { matchResources, validationActions } = bindingSchema.parse(bound);
      const { reach, resourceTargets } = admissionReach([[matcher, compileMatchResources(matchResources)]], {
        served: surroundings.served(),
      });
      const narrowest = (field: 'namespaceSelector' | 'objectSelector'): ReturnType<typeof readSelector>['selector'] =>
        readSelector(matchResources?.[field]).selector ?? readSelector(matchConstraints[field]).selector;
      return {
        name: `${name}/${binding}`,
        part: binding,
        revision: digest([spec ?? null, bound ?? null]),
        ...admissionTraits('kubernetes', strengthOf(validationActions)),
        summary: `The API server makes ${counted(validations.length, 'check')} of ${describeTargets(resourceTargets)}.`,
        remediationHint: CHECK_HINT,
        namespaceSelector: narrowest('namespaceSelector'),
        workloadSelector: narrowest('objectSelector'),
        resourceTargets,
        reach,
        details: {
          binding,
          validationActions,
          failurePolicy,
          validationMessages: validations.map(({ message, expression }) => message ?? expression),
        },
      };
    });
  },
};
