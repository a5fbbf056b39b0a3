import { InvalidArgumentError, Option, type Command } from 'commander';
import { addKyvernoFlags, collectList, REGISTRY_HELP } from './kyverno-flags.ts';

export interface ApplyFlags {
  resource?: string[];
  json?: string[];
  targetResource?: string[];
  parameterResource?: string[];
  crdPaths?: string[];
  exception?: string[];
  exceptionsWithinResources?: true;
  exceptionsWithinPolicies?: true;
  set?: string[];
  valuesFile?: string;
  userinfo?: string;
  contextFile?: string;
  registry?: true;
  cluster?: true;
  clusterWideResources?: true;
  namespace?: string;
  kubeconfig?: string;
  context?: string;
  output?: string;
  stdin?: true;
  policyReport?: true;
  generateExceptions?: true;
  generatedExceptionTtl: string;
  outputFormat: 'yaml' | 'json';
  table?: true;
  detailedResults?: true;
  auditWarn?: true;
  warnExitCode: number;
  warnNoPass?: true;
  continueOnFail?: true;
}

/** Kyverno's second names for flags. */
const ALIASES = {
  '--resources <paths>': 'resource',
  '--target-resources <paths>': 'target-resource',
  '--exceptions <paths>': 'exception',
  '--crd-path <paths>': 'crd-paths',
  '--exceptions-with-resources': 'exceptions-within-resources',
};

const UNSUPPORTED = {
  '-b, --git-branch <branch>': 'clone the repository first',
  '--username <name>': 'clone the repository first',
  '--password <password>': 'clone the repository first',
  '--http-payload <paths>': 'Reeve runs no authorization policies',
  '--envoy-payload <paths>': 'Reeve runs no authorization policies',
};

/** These tune how Kyverno lists a cluster's resources. */
const IDLE = ['--concurrent <count>', '--batch-size <count>', '--continue-on-error', '--show-performance'];

function exitCode(text: string): number {
  if (/^\d{1,3}$/.test(text) && Number(text) < 256) return Number(text);
  throw new InvalidArgumentError('An exit code is a whole number from 0 to 255.');
}

function addInputFlags(command: Command): void {
  command
    .option(
      '-r, --resource <paths>',
      'Files or folders of resources, or - for standard input; with --cluster, also names',
      collectList,
    )
    .option('--json <paths>', 'JSON payloads, for policies in JSON mode', collectList)
    .option('--target-resource <paths>', 'The targets of policies that mutate existing resources', collectList)
    .option('--parameter-resource <paths>', 'The params of admission policies', collectList)
    .option('--crd-paths <paths>', 'CRDs, for the plural and scope of their kinds', collectList)
    .option('-e, --exception <paths>', 'PolicyExceptions', collectList)
    .option('--exceptions-within-resources', 'Honour the PolicyExceptions among the resources')
    .option('--exceptions-within-policies', 'Honour the PolicyExceptions among the policies')
    .option('-s, --set <name=value>', 'A variable for classic policies', collectList)
    .option('-f, --values-file <file>', 'Variables, namespaces and subresources')
    .option('-u, --userinfo <file>', 'The user who makes the request')
    .option('--context-file <file>', 'Resources and images for CEL policies to look up')
    .option('--registry', REGISTRY_HELP)
    .option('-c, --cluster', "Apply the policies to the cluster's resources, and look things up there")
    .option('-n, --namespace <name>', 'With --cluster, only the resources in this namespace')
    .option('--cluster-wide-resources', 'With --cluster, the cluster-scoped resources, and those of --namespace')
    .option('--kubeconfig <file>', 'Kubeconfig to use; KUBECONFIG or ~/.kube/config if left out')
    .option('--context <name>', "The kubeconfig's context to use");
}

function addOutputFlags(command: Command): void {
  const format = new Option('--output-format <format>', 'The format of reports and exceptions');
  command
    .option('-o, --output <path>', 'Write mutated and generated resources to this .yaml file, or this folder')
    .option('-i, --stdin', 'Print only the resources, to be piped to kubectl')
    .option('-p, --policy-report', 'Print the results as reports')
    .option('--generate-exceptions', 'Print a PolicyException for each failure of a ClusterPolicy')
    .option('--generated-exception-ttl <duration>', 'How long those exceptions last; 0 for ever', '720h')
    .addOption(format.choices(['yaml', 'json']).default('yaml'))
    .option('-t, --table', 'Print the results as a table')
    .option('--detailed-results', "Add each result's message to the table")
    .option('--audit-warn', 'Count the failures of policies that only audit as warnings')
    .option('--warn-exit-code <code>', 'The exit code when there are warnings and no failure', exitCode, 0)
    .option('--warn-no-pass', 'Exit with that code when nothing passes')
    .option('--continue-on-fail', 'Go on to the next resource when a lookup fails');
}

export function addApplyCommand(program: Command): void {
  const command = program
    .command('apply')
    .description('Show what policies make of resources, in files or in a cluster. Nothing in the cluster changes')
    .argument('<policies...>', 'files or folders of policies, or - for standard input')
    .action(async (policies: string[], flags: ApplyFlags) => {
      const { runApply } = await import('./run-apply.ts');
      process.exitCode = await runApply(policies, flags);
    });
  addInputFlags(command);
  addOutputFlags(command);
  addKyvernoFlags(command, { unsupported: UNSUPPORTED, idle: IDLE, aliases: ALIASES });
}
