// npm's oidc-provider on loopback. state.json names its people, and is read for each request.
import { readFileSync } from "node:fs";
import { decodeJwt, exportJWK, generateKeyPair, SignJWT } from "jose";
import Provider from "oidc-provider";

const [port, callback] = process.argv.slice(2);
const state = () => JSON.parse(readFileSync("state.json"));
const { privateKey } = await generateKeyPair("RS256", { extractable: true });
const grant_types = ["authorization_code", "refresh_token"];
const header = { alg: "RS256", kid: "only" };

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "genetree", client_secret: "made-up", redirect_uris: [callback], grant_types }],
  rotateRefreshToken: true,
  jwks: { keys: [{ ...(await exportJWK(privateKey)), ...header }] },
  claims: { email: ["email", "email_verified"], profile: ["preferred_username", "groups"] },
  pkce: { required: () => true },
  // Its own sign-in page loads a font from another host.
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) =>
    state().people[sub] && { accountId: sub, claims: () => ({ sub, ...state().people[sub] }) },
});

async function interact(ctx) {
  const { session } = await provider.interactionDetails(ctx.req, ctx.res);
  if (session && state().declines) {
    return ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, { error: "access_denied" }));
  }
  const accountId = session?.accountId ?? ctx.query.login;
  if (!accountId) {
    ctx.body = '<form><input name="login" aria-label="Login"><button>Continue</button></form>';
    return;
  }
  const grant = new provider.Grant({ accountId, clientId: "genetree" });
  grant.addOIDCScope("openid email profile offline_access");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
}

provider.use(async (ctx, next) => {
  if (ctx.path.startsWith("/interaction/")) return interact(ctx);
  await next();
  if (ctx.body?.id_token) {
    const claims = { ...decodeJwt(ctx.body.id_token), ...state().wrong_claims };
    ctx.body.id_token = await new SignJWT(claims).setProtectedHeader(header).sign(privateKey);
  }
});
provider.listen(port, "127.0.0.1");
