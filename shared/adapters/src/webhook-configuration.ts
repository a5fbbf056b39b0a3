import { matchResourcesSchema } from '@reeve/api';
import { compileMatchResources } from '@reeve/engine';
import * as z from 'zod';
import { distinct, type Adapter } from './adapter.ts';
import { admissionReach, describeTargets } from './admission-reach.ts';
import { readSelector } from './selection.ts';

const { resourceRules, namespaceSelector, objectSelector } = matchResourcesSchema.shape;
const webhooksSchema = z
  .array(
    z.object({
      name: z.string(),
      clientConfig: z.object({ service: z.object({ namespace: z.string() }).optional() }).optional(),
      failurePolicy: z.enum(['Fail', 'Ignore']).default('Fail'),
      rules: resourceRules,
      namespaceSelector,
      objectSelector,
    }),
  )
  .nullish();

export const webhookConfiguration: Adapter = {
  name: 'webhookconfig',
  claims: ['validating', 'mutating'].map((type) => `${type}webhookconfigurations.admissionregistration.k8s.io`),
  isContextual: true,
  parse({ kind, metadata, webhooks }, surroundings) {
    const { names } = surroundings;
    const webhookType = kind.startsWith('Mutating') ? 'Mutating' : 'Validating';
    // Reeve's own webhooks are there as the policies that they enforce.
    if (Object.values(names.webhookConfigurations).includes(metadata.name ?? '')) return [];
    const foreign = (webhooksSchema.parse(webhooks) ?? []).filter(
      ({ clientConfig }) => clientConfig?.service?.namespace !== names.namespace,
    );
    return foreign.map(({ name, failurePolicy, rules = [], namespaceSelector, objectSelector }) => {
      const matcher = compileMatchResources({ resourceRules: rules, namespaceSelector, objectSelector });
      const { reach, resourceTargets } = admissionReach(rules.length > 0 ? [[matcher]] : [], {
        served: surroundings.served(),
      });
      const power = webhookType === 'Mutating' ? 'change or refuse' : 'refuse';
      return {
        name: `${metadata.name}-${name}`,
        part: name,
        constraintType: 'Admission',
        effect: 'intercept',
        severity: failurePolicy === 'Fail' ? 'Warning' : 'Info',
        summary: `A webhook may ${power} ${describeTargets(resourceTargets)}.`,
        remediationHint: 'Try kubectl apply --dry-run=server to see its answer, or ask its owner to look in its logs.',
        namespaceSelector: readSelector(namespaceSelector).selector,
        workloadSelector: readSelector(objectSelector).selector,
        resourceTargets,
        reach,
        details: {
          webhookType,
          failurePolicy,
          operations: distinct(rules.flatMap(({ operations = [] }) => operations)),
          resources: distinct(rules.flatMap(({ resources = [] }) => resources)),
        },
      };
    });
  },
};
