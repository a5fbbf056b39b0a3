import { clusterImages } from '@reeve/images';
import { Schemas } from '@reeve/kube';
import { watchLookupSources } from '@reeve/machines';
import { OutboundClient } from '@reeve/outbound';
import type { Runtime } from '@reeve/runtime';
import { RoleBindings, routeOf } from '@reeve/webhooks';
import type { Replica } from '../replica.ts';
import type { Asker } from './caller-lookups.ts';
import { Registrations } from './registrations.ts';
import { Trial } from './trial.ts';

/** Starts a trial against what is registered with the API server now. */
export type Checker = (asker: Asker) => Promise<Trial>;

export function openChecker(replica: Replica, runtime: Pick<Runtime, 'lifetime' | 'metrics'>): Checker {
  const { lifetime } = runtime;
  const { names, settings, watch, policies, configuration } = replica;
  const kube = replica.kube.withOwnBudget();
  const schemas = new Schemas(kube);
  const registrations = new Registrations(kube, names);
  const { http } = new OutboundClient(settings);
  const images = clusterImages(replica, settings, runtime);
  const sources = {
    kube,
    policies,
    configuration,
    lookups: watchLookupSources({ kube, http, images, configuration }, watch, lifetime.signal),
    roleBindings: new RoleBindings((query, sink) => watch(query, sink, lifetime)),
    backgroundUser: names.backgroundUser,
    protector: settings.protectManagedResources ? names.namespace : undefined,
  };
  return async (asker) => {
    const registered = await registrations.read();
    // Admission's flag shows in what it registered. Where no policy fails closed anyway, the flag changes nothing.
    const forceFailurePolicyIgnore = ![...registered.mutatingWebhooks, ...registered.validatingWebhooks].some(
      ({ ownPath, failsClosed }) => failsClosed && ownPath && routeOf(ownPath),
    );
    return new Trial({ kube, schemas, registered, webhooks: { ...sources, forceFailurePolicyIgnore } }, asker);
  };
}
