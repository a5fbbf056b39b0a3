import type { JsonObject } from '@reeve/json';
import * as z from 'zod';
import type { KubeObject } from './kube-object.ts';
import { policySpecSchema, policyStatusSchema } from './policy-schema.ts';
import { structuralSchema } from './structural-schema.ts';
import { updateRequestSpecSchema, updateRequestStatusSchema } from './update-request-schema.ts';

const GROUP = 'kyverno.io';
const READY = '.status.conditions[?(@.type == "Ready")]';

interface Definition {
  names: { kind: string; plural: string; shortNames: string[] };
  scope: 'Cluster' | 'Namespaced';
  description: string;
  /** The first is the one that is stored. */
  versions: string[];
  fields: { spec: z.ZodType; status: z.ZodType };
  columns: JsonObject[];
}

function column(name: string, type: string, jsonPath: string): JsonObject {
  return { name, type, jsonPath };
}

function wideColumn(name: string, type: string, jsonPath: string): JsonObject {
  return { name, type, jsonPath, priority: 1 };
}

function define({ names, scope, description, versions, fields, columns }: Definition): KubeObject {
  const envelope = z.object({ apiVersion: z.string(), kind: z.string(), metadata: z.object({}) }).partial();
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${names.plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope,
      names: { ...names, singular: names.kind.toLowerCase(), listKind: `${names.kind}List`, categories: ['kyverno'] },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources: { status: {} },
        additionalPrinterColumns: columns,
        schema: { openAPIV3Schema: structuralSchema(envelope.extend(fields).describe(description)) },
      })),
    },
  };
}

/** The CRDs of ClusterPolicy, Policy and UpdateRequest, generated from their schemas. */
export function customResourceDefinitions(): KubeObject[] {
  const policy = {
    versions: ['v1', 'v2beta1'],
    fields: { spec: policySpecSchema, status: policyStatusSchema.optional() },
    columns: [
      column('ADMISSION', 'boolean', '.spec.admission'),
      column('BACKGROUND', 'boolean', '.spec.background'),
      column('READY', 'string', `${READY}.status`),
      column('AGE', 'date', '.metadata.creationTimestamp'),
      wideColumn('FAILURE POLICY', 'string', '.spec.failurePolicy'),
      wideColumn('VALIDATE', 'integer', '.status.rulecount.validate'),
      wideColumn('MUTATE', 'integer', '.status.rulecount.mutate'),
      wideColumn('GENERATE', 'integer', '.status.rulecount.generate'),
      wideColumn('VERIFY IMAGES', 'integer', '.status.rulecount.verifyimages'),
      column('MESSAGE', 'string', `${READY}.message`),
    ],
  };
  return [
    define({
      ...policy,
      names: { kind: 'ClusterPolicy', plural: 'clusterpolicies', shortNames: ['cpol'] },
      scope: 'Cluster',
      description: 'Rules for resources anywhere in the cluster.',
    }),
    define({
      ...policy,
      names: { kind: 'Policy', plural: 'policies', shortNames: ['pol'] },
      scope: 'Namespaced',
      description: 'Rules that read and write in their own namespace only.',
    }),
    define({
      names: { kind: 'UpdateRequest', plural: 'updaterequests', shortNames: ['ur'] },
      scope: 'Namespaced',
      description: 'Background work for one policy and one trigger.',
      versions: ['v2'],
      fields: { spec: updateRequestSpecSchema.optional(), status: updateRequestStatusSchema.optional() },
      columns: [
        column('Policy', 'string', '.spec.policy'),
        column('RuleType', 'string', '.spec.requestType'),
        column('ResourceKind', 'string', '.spec.resource.kind'),
        column('ResourceName', 'string', '.spec.resource.name'),
        column('ResourceNamespace', 'string', '.spec.resource.namespace'),
        column('status', 'string', '.status.state'),
        column('Age', 'date', '.metadata.creationTimestamp'),
      ],
    }),
  ];
}
