import { Refusal, type User } from '@reeve/callers';
import type { ConstraintIndex } from '../constraint-index.ts';
import { worstFirst, type Constraint } from '../constraint.ts';
import type { NotificationPolicies, NotificationPolicy } from '../notification-policies.ts';
import type { Workloads } from '../workloads.ts';
import type { Grants } from './grants.ts';
import { redact } from './redact.ts';
import type { ShownConstraint } from './shown-constraint.ts';
import { levelOf, sightOf, type Occasion, type Standing } from './sight.ts';
import type { View, Viewer } from './view.ts';

export interface PrivacySources {
  index: ConstraintIndex;
  workloads: Workloads;
  notificationPolicies: Pick<NotificationPolicies, 'all'>;
  grants: Grants;
}

/** In one answer, how many records are checked for a grant of their source by name. */
const REVIEWS_BY_NAME = 50;
const NAMESPACE_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** The boundary that every output passes: it alone turns a `Constraint` into something that may be sent. */
export class Privacy {
  readonly #sources: PrivacySources;

  constructor(sources: PrivacySources) {
    this.#sources = sources;
  }

  /** For what is left where any of a namespace's developers may find it: Events, reports, channels and warnings. The empty name is no namespace. */
  audienceOf(namespace: string): View {
    return this.#view({ namespace }, (constraints) => Promise.resolve(constraints.map(() => false)));
  }

  viewerFor(user: User): Viewer {
    const { index, grants } = this.#sources;
    let admin: Promise<boolean> | undefined;
    const isAdmin = (): Promise<boolean> =>
      (admin ??= grants.isPlatformAdmin(user, this.#policy?.spec?.platformAdminRoles ?? []));
    const seesEverywhere = async (): Promise<boolean> => (await isAdmin()) || grants.belongs(user);
    const readable = async (constraints: readonly Constraint[]): Promise<boolean[]> => {
      if (await isAdmin()) return constraints.map(() => true);
      return Promise.all(constraints.map(({ source }, at) => grants.reads(user, source, at < REVIEWS_BY_NAME)));
    };
    const viewOf = async (namespace: string, administers: Promise<boolean> | boolean): Promise<View> => {
      const [isPlatformAdmin, isDetailed] = await Promise.all([isAdmin(), administers]);
      const earned = isPlatformAdmin ? 'full' : isDetailed ? 'detailed' : 'summary';
      return this.#view({ namespace, earned, isPlatformAdmin }, readable);
    };
    const tryToEnter = async (namespace: string): Promise<View | undefined> => {
      if (await isAdmin()) return viewOf(namespace, true);
      if (await grants.belongs(user, namespace)) return viewOf(namespace, grants.administers(user, namespace));
      return undefined;
    };
    return {
      user,
      seesEverywhere,
      may: (access) => grants.may(user, access),
      async enter(namespace) {
        if (!NAMESPACE_NAME.test(namespace))
          throw new Refusal(400, `${JSON.stringify(namespace.slice(0, 80))} cannot be the name of a namespace`);
        const view = await tryToEnter(namespace);
        if (view) return view;
        const need = 'that takes leave to list or create its Pods or Deployments, or to get its ConstraintReport';
        throw new Refusal(403, `${user.username} may not ask about the namespace ${namespace}: ${need}`);
      },
      async enterAll() {
        const existing = index.namespaces().sort();
        if (await seesEverywhere()) {
          const administers = await grants.administers(user);
          return Promise.all(existing.map((namespace) => viewOf(namespace, administers)));
        }
        const known = await grants.namespacesThatKnow(user);
        const views = await Promise.all(existing.filter((namespace) => known.has(namespace)).map(tryToEnter));
        return views.filter((view) => view !== undefined);
      },
      showReadable: async (constraints, namespace) => {
        const [reads, isPlatformAdmin] = await Promise.all([readable(constraints), isAdmin()]);
        const standing: Standing = { namespace, earned: 'summary', isPlatformAdmin };
        const show = (constraint: Constraint): ShownConstraint =>
          redact(constraint, sightOf(constraint, standing, { readsSource: true, objected: false }, this.#policy), {
            namespace,
            workloads: [],
          });
        return constraints
          .filter((_, at) => reads[at])
          .map(show)
          .sort(worstFirst);
      },
    };
  }

  get #policy(): NotificationPolicy | undefined {
    return this.#sources.notificationPolicies.all()[0];
  }

  #view(
    standing: Standing & { namespace: string },
    readable: (constraints: readonly Constraint[]) => Promise<boolean[]>,
  ): View {
    const { index, workloads } = this.#sources;
    const { namespace } = standing;
    const show = (constraint: Constraint, occasion: Occasion): { constraint: ShownConstraint; isNamed: boolean } => {
      const sight = sightOf(constraint, standing, occasion, this.#policy);
      const affected = workloads.affectedBy(constraint, index.placeOf(namespace));
      const here = index.asIn(namespace, constraint);
      return { constraint: redact(here, sight, { namespace, workloads: affected }), isNamed: sight.name };
    };
    const showEach: View['showEach'] = async (constraints) => {
      const reads = await readable(constraints);
      return constraints.map((record, at) => ({
        record,
        shown: show(record, { readsSource: reads[at] === true, objected: false }).constraint,
      }));
    };
    return {
      namespace,
      level: levelOf(standing, this.#policy),
      showEach,
      show: async (constraints) => (await showEach(constraints)).map(({ shown }) => shown).sort(worstFirst),
      async showObjection(objector, said) {
        const [readsSource = false] = await readable([objector]);
        const { constraint, isNamed } = show(objector, { readsSource, objected: true });
        return { constraint, said: isNamed ? said : undefined };
      },
    };
  }
}
