// A handler that is sound unless a test says otherwise, and the options that test it.
import Stripe from "stripe";
import { binary } from "../support/servers.mjs";

process.env.SENDOFF_BINARY = binary("sendoff");

export const secret = "whsec_c2hvcCBzaG9wIHNob3Agc2hvcCBzaG9w";
export const paid = { id: "evt_paid", version: 1, credits: 100, note: "für/on 🦀" };
export const refund = { id: "evt_refund", version: 2, credits: 0 };
export const expectations = {
  secret,
  event: paid,
  expect: { once: { credits: 100, effects: 1 } },
  sequence: { events: [paid, refund], expected: { credits: 0, effects: 2 } },
};

export const byStripe = (body, signature) => Stripe.webhooks.constructEvent(body, signature, secret);

/** `verify(body, headers)` gives the event, or throws. */
export function shop(verify) {
  let state, seen;
  return {
    ...expectations,
    adapter: {
      reset: () => void ([state, seen] = [{ credits: 0, version: 0, effects: 0 }, new Set()]),
      observe: () => state,
    },
    async target(request) {
      let event;
      try {
        event = await verify(await request.text(), request.headers);
      } catch {
        return new Response("no", { status: 400 });
      }
      if (!seen.has(event.id)) {
        seen.add(event.id);
        state.effects += 1;
        if (event.version > state.version) Object.assign(state, { credits: event.credits, version: event.version });
      }
      return new Response(null, { status: 204 });
    },
  };
}

export const statuses = (report, status) => report.scenarios.filter((one) => one.status === status).map((one) => one.id);
