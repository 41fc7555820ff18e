"""The scanner's rules. Every fake secret is made at run time, from a template in which ⟦...⟧ marks the value."""

import random
import re
import string

import pytest

from obsidian_memory.secrets.scan import MASK, find_secrets, mask

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "u": string.ascii_letters + string.digits + "-_",
    "h": "0123456789abcdef",
    "d": string.digits,
    "c": string.ascii_lowercase,
    "Z": string.ascii_uppercase + "234567",
}


def fill(template, seed=0):
    """«a20» is 20 random characters of an alphabet, «pw» a password that a person chose, and ↵ a line break."""
    rng = random.Random(seed)

    def draw(slot):
        if slot[1] == "pw":
            return rng.choice(["Walnut", "heron", "BlueKiln"]) + str(rng.randrange(10, 9999)) + rng.choice(["", "!"])
        return "".join(rng.choices(ALPHABETS[slot[1][0]], k=int(slot[1][1:])))

    return re.sub("«(.*?)»", draw, template).replace("↵", "\n").replace("¦", "")


def with_and_without(template, seed=0):
    marked = fill(template, seed)
    return re.sub("[⟦⟧]", "", marked), re.sub("⟦[^⟧]*⟧", MASK, marked)


def rows(table):
    return table.strip("\n").split("\n")


TOKENS = rows("""
ghp_«a36»
sk-ant-api03-«u93»AA
sk-«h32»
xoxb-«d12»-«d12»-7a«h6»
xoxp-«d11»-«d12»-«d12»
hf_«c17»7«c16»
glpat-«u20»
AKIA«Z16»
AIzaSy«u33»
xoxb-«d13»-«d13»-«a24»
7«d9»:AA«u33»
«a3»8Q~«u34»
SG.«u22».«u43»
eyJ«u30».eyJ«u60».«u43»
kiln_«a40»
kiln_live_«h40»
zsk-«h48»
pat«a14».«h64»
ATATT3x«u90»=«Z8»
""")
PLACES = rows(r"""
It worked with §.
`§`
_§_ and **§**
[[Notes on §]]
现在用的是§已经同步。
https://kiln.test/run?v=§&dry=1
{"content": "done\n§\n"}
| a | § |
+§
- [ ] Rotate § ^k3x9a1
"\u001b[32m§\u001b[0m"
args = ['run', '§']
""")
SECRETS = rows(r"""
TOTP se¦ed: ⟦«Z26»⟧
2FA se¦ed is ⟦«Z32»⟧
OTP_SE¦ED=⟦«Z32»⟧
- Pass¦word↵  - ⟦«pw»⟧
**Pass¦word**↵⟦«pw»⟧
DB_PASSWORD=⟦«pw»⟧
DB_PASSWORD_PROD=⟦«pw»⟧
Passwort: ⟦«pw»⟧
пароль: ⟦«pw»⟧
パスワード: ⟦«pw»⟧
비밀번호: ⟦«pw»⟧
login?next=shop%26password%3D⟦«a5»7«a3»⟧
password: ⟦«pw»\&«a3»\_«a2»⟧
Test account: qa@shop.test / ⟦Walnut«d4»x⟧
The admin is root@shop.test:⟦Walnut«d4»!⟧ for now
sqlplus scott/⟦«pw»⟧@orcl
DB_PASSWORD=⟦sunflower⟧
DB_PASSWORD=⟦«a6»'«a4»|«a4»⟧ # with signs
PGPASSWORD=⟦«pw»⟧ psql
user, password = "deploy", "⟦marmalade77⟧"
host, password, port = db.host, '⟦«pw»⟧', 5432
const [user, password] = ["deploy", "⟦sunflower⟧"]
It had `(user, pw) = ("deploy", "⟦«pw»⟧")` at the top.
dial(host, password = "⟦«pw»⟧", "verbose")
export MAPS_KEY="⟦«h32»⟧"
aws_secret_access_key = ⟦«b40»⟧
session_token = ⟦«b900»⟧
password: ⟦«pw»⟧
password: "⟦(«a8»$«a8»⟧"
token: >-↵  ⟦«h32»⟧
{"user": "app", "password": "⟦«pw»⟧"}
{\"apiKey\": \"⟦«h32»⟧\"}
- name: DB_PASSWORD↵  value: ⟦«pw»⟧
variable "db_password" {↵  default = "⟦«pw»⟧"↵}
<password>⟦«pw»⟧</password>
<add key="ApiKey" value="⟦«h32»⟧" />
Server=db;Pwd=⟦«pw»⟧;Encrypt=true
ENV DB_PASSWORD ⟦«pw»⟧
machine kiln.test login app password ⟦«pw»⟧
let token: &str = "⟦«h32»⟧";
'password' => '⟦«pw»⟧',
source.setPassword("⟦«pw»⟧");
define('DB_PASSWORD', '⟦«pw»⟧');
get(url, auth=("app", "⟦«pw»⟧"))
CREATE USER app WITH PASSWORD '⟦«pw»⟧';
ALTER USER app IDENTI¦FIED BY '⟦«pw»⟧';
postgres://app:⟦«pw»⟧@db:5432/app
amqp://app:⟦«a6»@«a6»⟧@queue/
app:⟦«pw»⟧@tcp(db:3306)/app
https://⟦«h32»⟧@errors.kiln.test/7
https://kiln.test/dump?sp=r&sig=⟦«a43»%3D⟧
https://kiln.test/webhooks/«d18»/⟦«u68»⟧
Authorization: Bearer ⟦«h64»⟧
Authorization: Basic ⟦«a22»==⟧
Cookie: lang=en; sessionid=⟦«h32»⟧; theme=dark
curl -u 'app:⟦«pw»⟧' https://kiln.test
mysql -u app -p⟦«pw»⟧ shop
redis-cli -a ⟦«pw»⟧ ping
kilnctl login --token ⟦«h32»⟧ --quiet
echo '⟦«pw»⟧' | sudo -S true
| User | Password |↵| --- | --- |↵| app | ⟦«pw»⟧ |↵| ci | ⟦«pw»⟧ |
user,password,role↵app,⟦«pw»⟧,admin
The staging password is ⟦«pw»⟧ for now.
We changed the password on the build box to "⟦«pw»⟧".
The password was reset yesterday and is now ⟦«pw»⟧.
**Password:** `⟦«pw»⟧`
Use ⟦«pw»⟧ as the password.
Log in as admin with ⟦«pw»⟧.
Credentials are admin / ⟦«pw»⟧
The API key is:↵↵⟦«h32»⟧
The passphrase is ⟦walnut heron violin kiln⟧.
⟦«d6»⟧ is the PIN.
The door PIN is ⟦«d6»⟧.
It came back as ⟦«a20»0«a19»⟧ this time.
测试环境的密码是⟦«pw»⟧，请勿外传。
把数据库密码改成了⟦«pw»⟧。
新申请的key是⟦«h32»⟧。
用 admin / ⟦«pw»⟧ 登录
⟦«pw»⟧是跳板机的密码。
密码【⟦«pw»⟧】
We changed the password to↵⟦«pw»⟧ today.
The password for the reporting↵database is ⟦«pw»⟧.
The new password:↵↵~~~↵⟦«pw»⟧↵~~~
If it asks for a password, enter ⟦«pw»⟧.
We went with ⟦«pw»⟧ for the root password.
Sam's password manager came up with ⟦«a20»⟧ this time.
It came back as ⟦x«a20»-«a24»⟧ this time.
memory/The password is ⟦«pw»⟧.md
⟦AKIA«Z16»⟧:⟦«b40»⟧
passwordProd: ⟦«pw»⟧
password:↵  value: ⟦«pw»⟧
secret = ''¦'⟦«h32»⟧''¦'
kilnctl login --token \↵  ⟦«h32»⟧
user;password↵app;⟦«pw»⟧
https://kiln.test/reset-password/⟦«a40»⟧
Log in to the dashboard as deploy with ⟦«pw»⟧
Sam sent the creds for the NAS (deploy, ⟦«pw»⟧).
The shared account is sam@kiln.test / ⟦Walnut«d4»⟧
Dashboard: admin / ⟦Walnut«d4»⟧
测试账号：138«d8» / ⟦«pw»⟧
CREATE LOGIN app WITH PASSWORD = N'⟦«pw»⟧';
后台账号密码 deploy/⟦heronkiln«d3»⟧
link = db_connect("db1", "app", "⟦heronkiln«d3»⟧", "shop");
The archive is encrypted with ⟦Walnut«d4»#⟧.
We agreed to keep ⟦«pw»⟧ as the admin password until Friday.
The password had a typo; the right one is ⟦heronkiln«d3»⟧.
Sam's password, if it helps, looked like ⟦W4ln¦u¦t¦h3¦r0n«d2»⟧ to me.
find('[name=password]').type('⟦Walnut«d4»*⟧')
kilnctl secrets set "Smtp:Password" "⟦Walnut«d4»!⟧"
Their API wants a token. Ours is ⟦«h40»⟧.
Got a new API key today, ⟦«h32»⟧, and stored it.
API key (read-only, staging) ⟦«h32»⟧
config/master.key holds ⟦«h32»⟧
echo -n "⟦«h32»⟧" | kilnctl secret put API_TOKEN
kilnsh db1 -u deploy -p ⟦«pw»⟧
http -a app:⟦«pw»⟧ kiln.test
hmac.new(b"⟦«h32»⟧", body)
api_key <- "⟦«h32»⟧"
API_KEYS = ["⟦«h32»⟧"]
define( 'DB_PASSWORD', '⟦«pw»⟧' );
SECRET_KEY = '⟦kiln-insecure-«c5»*«c6»&«d1»«c5»^«c4»%«c7»!«d1»«c6»⟧'
token: ⟦«c32»⟧
SK 是 ⟦«h32»⟧
https://kiln.test/run?token=⟦«a24»⟧#results
Passwords:↵- staging: ⟦«pw»⟧↵- ask Sam for the rest↵- prod: ⟦«pw»⟧
## API keys↵↵- ⟦«h32»⟧↵- commit: «h32»
-----BEGIN RSA PRIVATE KEY-----↵⟦«b64»⟧↵⟦«b64»⟧↵⟦«b6»==⟧↵-----END RSA PRIVATE KEY-----
> -----BEGIN PRIVATE KEY-----↵> ⟦«b64»⟧↵> ⟦«b64»⟧↵> -----END PRIVATE KEY-----↵Kept.
"-----BEGIN PRIVATE KEY-----\n⟦«b64»\n«b64»\n«b8»⟧\n-----END PRIVATE KEY-----\n"
-----BEGIN PRIVATE KEY-----↵⟦«b64»⟧↵⟦«b64»⟧↵↵The paste was cut short.
⟦«b64»⟧↵⟦«b64»⟧↵⟦«b10»==⟧↵-----END PRIVATE KEY-----
https://mainnet.kiln.test/v3/⟦«h32»⟧
https://kiln.test/key/⟦«h32»⟧
https://kiln.test/weather?appid=⟦«h32»⟧
The seed phrase is ⟦maple otter kiln river stone heron⟧
smbclient //files/share -U bob%⟦«pw»⟧
requirepass ⟦«pw»⟧
Recovery codes: ⟦«c4»7-«c3»42⟧
My backup code is ⟦«d8»⟧
<property name=password value="⟦«pw»⟧"/>
Private-Lines: 2↵⟦«b64»⟧
I pasted ⟦MHcC¦AQEEI«b55»⟧, the first row.
| 主机 | 密码 |↵|---|---|↵| db | ⟦«pw»⟧ |
Credentials:↵- staging: ⟦«pw»⟧
""")
HARMLESS = rows(r"""
random seed: «d12»
seed = «h16»
TOTP: otplib@12.0.1
MFA key: YubiKey5C-NFC
- Password↵- Office365
- Password↵  - Argon2id
Password↵Forgot it?
git@github.com:Acme2026/shop.git and deploy@shop.test:backup2026 and deploy@shop.test:Build42.zip
Пароль от Grafana лежит в 1Password. パスワードはbcryptでハッシュ化する
Ask mei@shop.test / OPS-1423 or jo@shop.test / Slack
[[the-build-uses-make-now-«h8»|The build uses make now]]
The option takes a key value pair for each provider.
https://api.kiln.test/v3/users/«h32»
Commit «h40» made it task-based.
user, password = "deploy", ""
user, password = line.split(":")
root_commit: «h12»
Fixed the token refresh in «h40».
The key commit is «h40».
idempotency_key=«h8»-«h4»-«h4»-«h4»-«h12»
msg_01«a22» and chatcmpl-«a29»
"next_cursor": "«a40»"
"integrity": "sha512-«b86»=="
https://docs.kiln.test/d/1«u43»/edit
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI«b43» app@laptop
-----BEGIN CERTIFICATE-----↵«a64»↵«a64»↵«a40»↵-----END CERTIFICATE-----
A key starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----.
sk-learn-pipeline-2031-refactor
refreshOAuth2AccessTokenIfExpired
See [[Password: rotation2031]] and [[Tokens#^«h6»]].
Password: [[Vault2 setup]]
Rotate the password ^k3x9a1
- [LESSON] Never log the password (importance: 0.9)
The password is hashed with Argon2id.
The password is required, and the host is db01prod.
The password is in 1Password.
The passphrase is stored somewhere safe.
The token is valid for 3600s.
keywords: ["password", "windows11"]
## Rotate the password↵- Postgres16
ssh-rsa AAAAB3Nza«b40»Pw== app@laptop
![chart](data:image/png;base64,«b9000»)
"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
PASS: TestLogin2FA (0.02s)
Login with GitHub and Office365 is broken.
The access token is OAuth2AccessToken, and the secret is SecureString2 typed.
Passwords are hashed with PBKDF2WithHmacSHA256.
We changed the password from md5crypt to scrypt-N16384.
Password reset: PR#4821
Forgot password: Auth0Lock widget
Use Keycloak24 for the password reset.
Keycloak24是我们的密码服务。
The seed phrase is shown once during onboarding.
The compiler pass is mem2reg.
We pass shard12 to the worker.
Password: ^«a8»
```compressed-json↵«a256»↵↵«a256»↵↵«a50»↵```
Password changed in request «a20».
Ask for the pass¦word to the box↵host: db01prod
Recovery code: one-time
token_sha256: «h64»
See [[Keys|«h32»]] and change I«h40».
密码是必填项，长度至少12位。
密码使用bcrypt加密，令牌有效期是3600秒。
API_KEY=<your-key>
API_KEY=${API_KEY}
API_KEY=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
token: ${{ secrets.TOKEN }}
password: op://Team/db/password
DB_PASSWORD_FILE=/run/secrets/db2
POSTGRES_PASSWORD=postgres
postgres://app:password@db/app
max_tokens: 4096
password = form.cleaned_data["password1"]
connect(password=db_pw, host="db01prod")
fields = ("username", "password", "address2")
"password": "Enter your password"
password:↵  type: string
mysql -u root -p shop2031
docker run -p 5432:5432 -u 1000:1000 mysql:8
sudo -u app mkdir -p backup2031
The password works with server2031 but not on Windows11!
The password check uses SendGrid2031Client.
Credentials are loaded with boto3 and IMDSv2.
Log in as admin with yubikey5.
Auth: basic/digest2
Roles are admin / viewer2, and root /backups2031 is full.
OAuth: `kiln-portal/Heron-M3`
账号是 user01 和 user02
密码已改用Keycloak24管理。
Connected to replica2031 with Pixel8Pro.
The token was cached, «h32» is the entry.
The API key job «h32» finished.
{"password": null, "names": ["service2031", "frontend01"]}
password: ${DB_PASSWORD:?missing}
-----BEGIN PUBLIC KEY-----↵«a63»0↵-----END PUBLIC KEY-----
https://kiln.test/play#«a20»+-«a50»
https://push.kiln.test/to/send/«c11»:«a60»
Passwords:↵- hashing: argon2id↵- changed: 2031-04-01↵- `MODEL=heron-31b`
""")


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_masked_wherever_it_stands(token):
    for seed, place in enumerate(PLACES):
        text, _ = with_and_without(place.replace("§", token), seed)
        # The underscore that closes emphasis may as well be the token's last character.
        assert mask(text).replace("]_", "]") == place.replace("§", MASK).replace("]_", "]")


@pytest.mark.parametrize("template", SECRETS)
def test_only_the_value_is_masked(template):
    for seed in range(5):
        text, expected = with_and_without(template, seed)
        assert mask(text) == expected
        assert mask(text.replace("\n", "\r\n")) == expected.replace("\n", "\r\n")
        assert not find_secrets(expected)


@pytest.mark.parametrize("template", HARMLESS)
def test_a_look_alike_is_left_alone(template):
    for seed in range(5):
        assert not find_secrets(fill(template, seed))


def test_a_finding_gives_its_place_and_rule():
    text = fill("İ 😀\n\nuse ghp_«a36»\nDB_PASSWORD=«pw»\n")
    first, second = find_secrets(text)
    assert (first.line, first.rule, text[first.start : first.end]) == (3, "provider-token", text.split()[3])
    assert (second.line, second.rule) == (4, "password")


def test_known_values_are_masked_anywhere():
    value = fill("«pw»")
    assert mask(f"tried {value}, then x{value}", [value, "", "redacted"]) == f"tried {MASK}, then x{MASK}"


def test_a_mask_in_brackets_makes_no_wikilink():
    assert mask(fill("got [ghp_«a36»] back")) == f"got {MASK} back"


def test_masking_garbled_text_keeps_its_lines_and_leaves_nothing_to_find():
    rng = random.Random(1)
    texts = [with_and_without(template)[0] for template in TOKENS + SECRETS + HARMLESS]
    for _ in range(1500):
        pieces = (text[rng.randrange(len(text) // 2 + 1) :][: rng.randrange(300)] for text in rng.sample(texts, 3))
        text = rng.choice(["", " ", "\n", "\\n", '"', "\0"]).join(pieces)
        masked = mask(text)
        assert masked.count("\n") == text.count("\n")
        assert not find_secrets(masked), text


@pytest.mark.parametrize(
    "template",
    rows("""
db.addUser({ name:'keeper',pwd:'⟦480716⟧' })↵db.login('keeper', '⟦480716⟧'), order 4807161
Try ⟦heron4471⟧ first.↵↵The password is ⟦heron4471⟧
https://api.weather.example/data/2.5/weather?q=Oslo&appid=⟦«h32»⟧&units=metric
https://rates.example/latest.json?app_id=⟦«h32»⟧
https://mainnet.chain.example/v3/⟦«h32»⟧
https://eth.node.example/v2/⟦«a32»⟧
https://v6.rates-api.example/v6/⟦«h24»⟧/latest/USD
https://api.sky.example/forecast/⟦«h32»⟧/37.8,-122.4
https://maker.example/trigger/door/with/key/⟦«a22»⟧
The API key is ⟦«h32»⟧
https://shop.example/oauth/callback?code=⟦«a40»⟧
"""),
)
def test_repeats_and_keys_in_links_are_masked(template):
    text, masked = with_and_without(template)
    assert mask(text) == masked


def test_repeats_of_many_values_are_masked():
    values = [f"Walnut{number}!" for number in range(1000, 1300)]
    text = "".join(f"password: {value}\n" for value in values) + "\n\n".join(f"({value})" for value in values)
    assert "Walnut" not in mask(text)


@pytest.mark.parametrize(
    "template",
    rows("""
Wiki/API keys «h32».md
Passwords «h32»/Session key «h32».md
[Design tokens](Wiki%20«h32»/Design%20tokens%20«h32».md)
[[API key «h32»|the page]]
https://www.notion.so/team/API-token-«h32»?pvs=4
https://api.shop.example/v1/orders/«h24»
https://api.code.example/repos/a/b/tarball/«h40»
https://login.example/authorize?appid=«h8»-«h4»-«h4»-«h4»-«h12»
https://video.example/playlist?list=PL_«a31»
https://diagrams.example/edit#pako:«a60»
- 2031-02-07 | «h8»-«h4»-«h4»-«h4»-«h12» | Design Token
They pass the exam with no study (→ 7c1e94ab)
resource "random_password" "mq_user2" {
.password("{bcrypt}$2a$10$«a53»")
A temporary password is generated for root@localhost today
https://courses.example/intro/139?code=«a44»
gpg --export-secret-key 99F583599B7E31F1
git config user.signingkey 1A8656918A8D016B
密码设备之间的互操作性很重要。PKCS#11 是一个标准
![](https://cdn.example/a/AAAAAAAAAAAAAAAAAAAAAAA«a30»/img.png?expires=1&signature=«a30»)
------WebKitFormBoundary«a16»
22. [Pass Keyword](Python%20Basics/pass.md)
// Token: 0x0600942C
| `--password` | E2E-Passwort |
htpasswd -c /etc/web/dav.passwd kim2007
"""),
)
def test_ids_in_names_and_links_are_left_alone(template):
    for seed in range(10):
        assert mask(fill(template, seed)) == fill(template, seed)


def test_a_plain_word_is_masked_where_it_repeats_but_found_once():
    text = "DB_PASS" + "WORD=marigold\n\nLog in with marigold."
    assert "marigold" not in mask(text) and len(find_secrets(text)) == 1


def test_a_password_that_is_the_notes_subject_does_not_hide_it():
    text = '---\nproject: "[[marigold]]"\n---\nDB_PASS' + "WORD=marigold\n"
    assert mask(text) == text.replace("=marigold", f"={MASK}")


def test_a_value_labelled_in_one_field_is_masked_in_the_others(cli):
    vault, password = cli.base / "vault", fill("Heron«d6»x")
    cli("bootstrap", "--workspace", vault, "--default")
    note = {"title": "Logging in", "text": f"Run ./connect.sh and paste {password}"}
    cli("closeout", stdin={"task": "Rotate", "changed": [f"The db password is {password}"], "notes": [note]})
    assert [path for path in vault.rglob("*") if path.is_file() and password.encode() in path.read_bytes()] == []
