import { existsSync } from 'node:fs';
import type { Lookups } from '@reeve/engine';
import type { JsonObject } from '@reeve/json';
import {
  InputError,
  runPolicies,
  stageApplication,
  STANDARD_INPUT,
  type Application,
  type ApplyInputs,
} from '@reeve/offline';
import { summaryOf, type ReportSummary } from '@reeve/reports';
import { printData, printLines } from '../output.ts';
import { printable, printableJson } from '../printable.ts';
import type { ApplyFlags } from './apply-command.ts';
import { findingLines, headingLines, refusalLines, resultTable, summaryLines } from './apply-lines.ts';
import { reportsOf } from './apply-reports.ts';
import { BAD_INPUT, orBadInput, warn } from './bad-input.ts';
import { exceptionsFor } from './generated-exceptions.ts';
import { lazyRegistries } from './lazy-registries.ts';
import { describeMade, madeOf, streamOf, writeMade } from './made-resources.ts';
import { pathOf, statusOf, type Outcome } from './outcome.ts';

/** Few policies call out, so the client is loaded by the first that does. */
const http: Lookups['http'] = async (call) => (await import('./outbound-calls.ts')).http(call);

function inputsOf(policies: string[], flags: ApplyFlags): ApplyInputs {
  const { resource = [], json = [], targetResource = [], parameterResource = [], exception = [] } = flags;
  if (resource.length + json.length === 0 && !flags.cluster) {
    throw new InputError('give resources with --resource, payloads with --json, or --cluster');
  }
  if ([...policies, ...resource, ...json, ...exception].filter((place) => place === STANDARD_INPUT).length > 1) {
    throw new InputError('standard input can be read only once');
  }
  return {
    policies,
    resources: resource.filter((place) => !flags.cluster || place === STANDARD_INPUT || existsSync(place)),
    payloads: json,
    targets: targetResource,
    params: parameterResource,
    crds: flags.crdPaths ?? [],
    exceptions: exception,
    exceptionsAmong: { policies: !!flags.exceptionsWithinPolicies, resources: !!flags.exceptionsWithinResources },
    settings: flags.set ?? [],
    values: flags.valuesFile,
    userInfo: flags.userinfo,
    context: flags.contextFile,
  };
}

async function outcomesOf({ scene, subjects }: Application, flags: ApplyFlags): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const subject of subjects) {
    try {
      const findings = await runPolicies(scene, subject);
      for (const { policy, caveat } of findings)
        if (caveat) warn(`${policy.ref.name} on ${pathOf(subject)}: ${caveat}`);
      outcomes.push({ subject, findings });
    } catch (error) {
      const message = `failed to apply policies on resource ${pathOf(subject)}: ${(error as Error).message}`;
      if (!flags.continueOnFail) throw new Error(message, { cause: error });
      warn(message);
    }
  }
  return outcomes;
}

function printDocuments(documents: JsonObject[], { outputFormat }: ApplyFlags): void {
  for (const [i, document] of documents.entries()) {
    if (outputFormat === 'json') console.log(printableJson(document));
    else if (i > 0) console.log('---');
    if (outputFormat === 'yaml') printData(document, 'yaml');
  }
}

/** When standard output is to hold documents alone, the lines for people go to standard error. */
function print(application: Application, outcomes: Outcome[], summary: ReportSummary, flags: ApplyFlags): void {
  const hasDocuments = flags.stdin ?? flags.policyReport ?? flags.generateExceptions;
  const tell = hasDocuments ? (lines: string[]) => lines.forEach((line) => console.error(printable(line))) : printLines;
  const mutates = application.scene.policies.some(({ rules }) => rules.some(({ action }) => action.type === 'mutate'));
  const made = outcomes.flatMap((outcome) => madeOf(outcome, mutates || !!flags.stdin));
  if (!hasDocuments) printLines(headingLines(application));
  if (flags.output) writeMade(flags.output, made);
  else if (!hasDocuments) process.stdout.write(outcomes.map(describeMade).join(''));
  tell(refusalLines(application));
  if (flags.policyReport) return printDocuments(reportsOf(outcomes, flags, Date.now()), flags);
  if (flags.generateExceptions) return printDocuments(exceptionsFor(outcomes, flags), flags);
  if (flags.stdin && !flags.output) process.stdout.write(streamOf(made));
  if (flags.table) return tell(resultTable(outcomes, flags));
  tell([...outcomes.flatMap((outcome) => findingLines(outcome, flags)), ...summaryLines(summary)]);
}

function exitCodeOf({ pass, fail, warn, error }: ReportSummary, { warnExitCode, warnNoPass }: ApplyFlags): number {
  if (fail + error > 0) return 1;
  return warn > 0 || (warnNoPass && pass === 0) ? warnExitCode : 0;
}

/** A policy that is refused does not keep the others from running. Returns the exit code. */
export function runApply(policies: string[], flags: ApplyFlags): Promise<number> {
  return orBadInput(async () => {
    const inputs = inputsOf(policies, flags);
    const names = (flags.resource ?? []).filter((name) => !inputs.resources.includes(name));
    const lists = names.length > 0 || inputs.resources.length + inputs.payloads.length === 0;
    const live = flags.cluster && (await import('./live-cluster.ts'));
    const cluster = live?.openLiveCluster(flags, http, lists ? { ...flags, names } : undefined);
    try {
      const application = await stageApplication(
        inputs,
        { http, cluster, registries: lazyRegistries(flags.registry ?? false) },
        warn,
      );
      const outcomes = await outcomesOf(application, flags);
      const findings = outcomes.flatMap((outcome) => outcome.findings);
      const summary = summaryOf(findings.map((finding) => ({ result: statusOf(finding, flags) })));
      summary.error += application.refused.length + application.subjects.length - outcomes.length;
      print(application, outcomes, summary, flags);
      return application.refused.length > 0 ? BAD_INPUT : exitCodeOf(summary, flags);
    } finally {
      cluster?.close();
    }
  });
}
