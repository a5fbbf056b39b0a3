import type { JsonObject } from '@reeve/json';
import * as z from 'zod';
import {
  celExceptionSpecSchema,
  deletingSpecSchema,
  generatingSpecSchema,
  imageValidatingSpecSchema,
  mutatingSpecSchema,
  validatingSpecSchema,
} from './cel/policy-schemas.ts';
import { celPolicyStatusSchema } from './cel/status-schema.ts';
import { cleanupSpecSchema, cleanupStatusSchema } from './cleanup-policy-schema.ts';
import {
  CONSTRAINT_PROFILE,
  constraintProfileSpecSchema,
  NOTIFICATION_POLICY,
  notificationPolicySpecSchema,
  REEVE_GROUP,
} from './constraint-schemas.ts';
import { CONSTRAINT_REPORT, constraintReportStatusSchema } from './constraint-report-schema.ts';
import { exceptionSpecSchema } from './exception-schema.ts';
import { globalContextSpecSchema, globalContextStatusSchema } from './global-context-schema.ts';
import { KINDS, type KnownKind } from './kinds.ts';
import type { KubeObject } from './kube-object.ts';
import {
  CLUSTER_POLICY_REPORT,
  POLICY_REPORT,
  policyReportSchema,
  REPORT_GROUP,
  RESULT_STATUSES,
} from './policy-report-schema.ts';
import { policySpecSchema, policyStatusSchema } from './policy-schema.ts';
import { structuralSchema } from './structural-schema.ts';
import { updateRequestSpecSchema, updateRequestStatusSchema } from './update-request-schema.ts';

interface Definition {
  description: string;
  spec?: z.ZodType;
  /** For a kind that has fields beside `spec` and `status`. */
  fields?: z.ZodRawShape;
  status?: z.ZodType;
  columns?: JsonObject[];
}

function column(name: string, type: string, jsonPath: string): JsonObject {
  return { name, type, jsonPath };
}

function wideColumn(name: string, type: string, jsonPath: string): JsonObject {
  return { name, type, jsonPath, priority: 1 };
}

const READY = '.status.conditions[?(@.type == "Ready")]';
const AGE = column('AGE', 'date', '.metadata.creationTimestamp');

const classicPolicy = {
  spec: policySpecSchema,
  status: policyStatusSchema,
  columns: [
    column('ADMISSION', 'boolean', '.spec.admission'),
    column('BACKGROUND', 'boolean', '.spec.background'),
    column('READY', 'string', `${READY}.status`),
    AGE,
    wideColumn('FAILURE POLICY', 'string', '.spec.failurePolicy'),
    wideColumn('VALIDATE', 'integer', '.status.rulecount.validate'),
    wideColumn('MUTATE', 'integer', '.status.rulecount.mutate'),
    wideColumn('GENERATE', 'integer', '.status.rulecount.generate'),
    wideColumn('VERIFY IMAGES', 'integer', '.status.rulecount.verifyimages'),
    column('MESSAGE', 'string', `${READY}.message`),
  ],
};

const cleanupPolicy = {
  spec: cleanupSpecSchema,
  status: cleanupStatusSchema,
  columns: [column('Schedule', 'string', '.spec.schedule'), column('Age', 'date', '.metadata.creationTimestamp')],
};

const celPolicy = {
  status: celPolicyStatusSchema.omit({ lastExecutionTime: true }),
  columns: [AGE, column('READY', 'string', '.status.conditionStatus.ready')],
};

/** By family and kind. A `Namespaced` kind shares the entry of its cluster-wide one. */
const DEFINITIONS: Record<string, Definition> = {
  'classic/ClusterPolicy': { ...classicPolicy, description: 'Rules for resources anywhere in the cluster.' },
  'classic/Policy': { ...classicPolicy, description: 'Rules that read and write in their own namespace only.' },
  'classic/ClusterCleanupPolicy': { ...cleanupPolicy, description: 'Deletes objects anywhere, on a schedule.' },
  'classic/CleanupPolicy': { ...cleanupPolicy, description: 'Deletes objects in its own namespace, on a schedule.' },
  'classic/PolicyException': { description: 'Excuses some objects from classic rules.', spec: exceptionSpecSchema },
  'classic/UpdateRequest': {
    description: 'Background work for one policy and one trigger.',
    spec: updateRequestSpecSchema.optional(),
    status: updateRequestStatusSchema,
    columns: [
      column('Policy', 'string', '.spec.policy'),
      column('RuleType', 'string', '.spec.requestType'),
      column('ResourceKind', 'string', '.spec.resource.kind'),
      column('ResourceName', 'string', '.spec.resource.name'),
      column('ResourceNamespace', 'string', '.spec.resource.namespace'),
      column('status', 'string', '.status.state'),
      column('Age', 'date', '.metadata.creationTimestamp'),
    ],
  },
  'classic/GlobalContextEntry': {
    description: 'Data that is kept at hand for every policy.',
    spec: globalContextSpecSchema,
    status: globalContextStatusSchema,
    columns: [
      AGE,
      column('REFRESH INTERVAL', 'string', '.spec.apiCall.refreshInterval'),
      column('LAST REFRESH', 'date', '.status.lastRefreshTime'),
    ],
  },
  'cel/ValidatingPolicy': { ...celPolicy, description: 'Checks objects with CEL.', spec: validatingSpecSchema },
  'cel/MutatingPolicy': { ...celPolicy, description: 'Changes objects with CEL.', spec: mutatingSpecSchema },
  'cel/GeneratingPolicy': {
    description: 'Makes objects with CEL, in answer to others.',
    spec: generatingSpecSchema,
    status: celPolicyStatusSchema.pick({ conditionStatus: true }),
    columns: [AGE],
  },
  'cel/DeletingPolicy': {
    ...celPolicy,
    description: 'Deletes, on a schedule, the objects that CEL selects.',
    spec: deletingSpecSchema,
    status: celPolicyStatusSchema.pick({ conditionStatus: true, lastExecutionTime: true }),
  },
  'cel/ImageValidatingPolicy': {
    ...celPolicy,
    description: 'Verifies the signatures of images, with CEL.',
    spec: imageValidatingSpecSchema,
    status: celPolicyStatusSchema.pick({ conditionStatus: true, autogen: true }),
  },
  'cel/PolicyException': { description: 'Excuses some objects from CEL policies.', spec: celExceptionSpecSchema },
};

type Naming = Omit<KnownKind, 'family' | 'role'>;

const report: Definition = {
  description: 'What policies say of a resource.',
  fields: policyReportSchema.shape,
  columns: [
    column('Kind', 'string', '.scope.kind'),
    column('Name', 'string', '.scope.name'),
    ...RESULT_STATUSES.map((status) => column(status.toUpperCase(), 'integer', `.summary.${status}`)),
    AGE,
  ],
};
const reportNaming = { group: REPORT_GROUP, versions: ['v1alpha2'] };
const REPORT_KINDS: Naming[] = [
  { ...reportNaming, ...POLICY_REPORT, plural: 'policyreports', shortName: 'polr', namespaced: true },
  { ...reportNaming, ...CLUSTER_POLICY_REPORT, plural: 'clusterpolicyreports', shortName: 'cpolr', namespaced: false },
];

/** Tools and tests that were written for Kyverno list these, and would fail on a kind that is not served. */
const ephemeralReport: Definition = {
  description: "Kyverno's intermediate results. Reeve carries those over NATS, and writes none of these.",
  spec: z.looseObject({}).optional(),
};
const EPHEMERAL_KINDS = [
  { kind: 'EphemeralReport', plural: 'ephemeralreports', shortName: 'ephr', namespaced: true },
  { kind: 'ClusterEphemeralReport', plural: 'clusterephemeralreports', shortName: 'cephr', namespaced: false },
].map((naming): Naming => ({
  ...naming,
  group: 'reports.kyverno.io',
  apiVersion: 'reports.kyverno.io/v1',
  versions: ['v1'],
}));

const ownNaming = { group: REEVE_GROUP, versions: ['v1alpha1'], namespaced: false };
const OWN_KINDS: [Naming, Definition][] = [
  [
    { ...ownNaming, ...CONSTRAINT_REPORT, shortName: 'cr', namespaced: true },
    {
      description: 'What constrains the workloads of a namespace.',
      // Not a subresource, so that one write makes a whole report.
      fields: { status: constraintReportStatusSchema.optional() },
      columns: [
        column('Constraints', 'integer', '.status.constraintCount'),
        column('Critical', 'integer', '.status.criticalCount'),
        column('Warning', 'integer', '.status.warningCount'),
        column('Age', 'date', '.metadata.creationTimestamp'),
      ],
    },
  ],
  [
    { ...ownNaming, ...CONSTRAINT_PROFILE, shortName: 'cp' },
    {
      description: 'Says that a kind holds constraints, or that it does not, and how to read it.',
      spec: constraintProfileSpecSchema,
      columns: [
        column('Group', 'string', '.spec.gvr.group'),
        column('Resource', 'string', '.spec.gvr.resource'),
        column('Adapter', 'string', '.spec.adapter'),
        column('Enabled', 'boolean', '.spec.enabled'),
        AGE,
      ],
    },
  ],
  [
    { ...ownNaming, ...NOTIFICATION_POLICY, shortName: 'np' },
    {
      description: 'Who is told how much about constraints, and through which channels.',
      spec: notificationPolicySpecSchema,
      columns: [column('Developers', 'string', '.spec.developerScope.maxDetailLevel'), AGE],
    },
  ],
];

function define(known: Naming, { description, spec, fields, status, columns }: Definition): KubeObject {
  const { group, kind, plural, shortName } = known;
  const envelope = z.object({ apiVersion: z.string(), kind: z.string(), metadata: z.object({}) }).partial();
  const whole = envelope
    .extend({ ...(spec && { spec }), ...fields, ...(status && { status: status.optional() }) })
    .describe(description);
  const openAPIV3Schema = structuralSchema(whole);
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: known.namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind,
        plural,
        singular: kind.toLowerCase(),
        listKind: `${kind}List`,
        ...(shortName && { shortNames: [shortName] }),
        ...(shortName && group.endsWith('kyverno.io') && { categories: ['kyverno'] }),
      },
      versions: known.versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        ...(status && { subresources: { status: {} } }),
        ...(columns && { additionalPrinterColumns: columns }),
        schema: { openAPIV3Schema },
      })),
    },
  };
}

/** The CRDs of Kyverno's kinds, of the reports and of Reeve's own, generated from their schemas. */
export function customResourceDefinitions(): KubeObject[] {
  const ofKyverno = KINDS.flatMap((known) => {
    const definition = DEFINITIONS[`${known.family}/${known.kind.replace(/^Namespaced/, '')}`];
    return definition ? [define(known, definition)] : [];
  });
  return [
    ...ofKyverno,
    ...REPORT_KINDS.map((naming) => define(naming, report)),
    ...EPHEMERAL_KINDS.map((naming) => define(naming, ephemeralReport)),
    ...OWN_KINDS.map(([naming, definition]) => define(naming, definition)),
  ];
}
