const SECRET_PATH = new RegExp(
  `(?:^|/)(?:${[
    /\.env(?:[._-][^/]*)?|[^/]*\.env(?:\.local)?|\.envrc|\.dev\.vars/,
    /[._](?:netrc|npmrc|pgpass|pypirc|htpasswd|git-credentials|dockercfg|s3cfg|boto|vault-token|my\.cnf)/,
    /\.?(?:[^/]*[._-])?(?:credentials|secrets?)(?:\.[a-z]+)?\.(?:ya?ml|json|toml|ini|properties|xml|txt|csv)/,
    /\.?(?:credentials|secrets?)|kubeconfig|auth\.json|\.[a-z]+_history/,
    /[^/]*(?:service[_-]?account|client_secret|firebase-adminsdk)[^/]*\.json/,
    /id_(?:rsa|dsa|ecdsa|ed25519)[^/.]*/,
    /[^/]*\.(?:pem|key|p8|p12|pfx|ppk|keystore|jks|kdbx|keytab|ovpn|tfvars|tfvars\.json|tfstate)/,
    /\.kube\/config|\.docker\/config\.json|gh\/hosts\.yml|\.(?:ssh|gnupg|aws|secrets)\/.*/,
  ]
    .map((pattern) => pattern.source)
    .join("|")})$`,
);
const SAMPLE = /[._-](?:example|sample|template|dist|defaults?)(?:\.[a-z]+)?$|\.pub$/;
const BACKUP = /(?:~|\.(?:bak|backup|old|orig))$/;

/**
 * Whether a file of this name usually holds credentials (`.env`, `id_rsa`, `prod.tfvars`), or is a
 * backup of one. Samples such as `.env.example` do not. The path may be relative or absolute.
 */
export function isSecretPath(path: string): boolean {
  const name = path.toLowerCase().replaceAll("\\", "/").replace(BACKUP, "");
  return SECRET_PATH.test(name) && !SAMPLE.test(name);
}
