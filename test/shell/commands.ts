import { lines } from "./scratch.js";

const DIFF = "diff --git a/src/y.ts b/src/y.ts\n--- a/src/y.ts\n+++ b/src/y.ts\n@@ -1 +1 @@\n-a src/y.ts\n+b\n";
const RENAME = `diff --git "a/caf\\303\\251.ts" b/bar.ts\nrename from "caf\\303\\251.ts"\nrename to bar.ts\n`;

/** Commands whose prediction must equal what bash, the GNU tools and git really do. */
export const EXACT = [
  ...lines(String.raw`
echo x > a.ts; echo x >> b.ts; echo x >| c.md; ls nope 2> err; ls &> all; ls >& both; echo x 1<> src/x.ts
ls nope 2>&1 >/dev/null; echo x >&2; cat < a.ts; cat a.ts; sed s/a/b/ a.ts; grep ">" a.ts; echo rm a.ts # > b.ts
sed -i s/a/b/ a.ts b.ts; sed -E -i.bak -e s/a/b/ c.md; sed s/a/b/ --in-place src/x.ts; sed -ni p\;p src/y.ts
sed -i .hidden.ts -e s/a/b/ a.ts
perl -pi -e s/a/b/ a.ts; perl -i.orig -0pe s/a/b/ b.ts; perl -Mstrict -ne print c.md
mv a.ts b.ts; mv c.md out; mv -t out src/x.ts src/y.ts; mv -n café.ts .hidden.ts
mv src lib
mv src out/
cp a.ts mine.ts; cp a.ts b.ts out; cp -n a.ts c.md; cp src nope; cp --target-directory=src c.md
cp -r src out; cp -a src copy; cp -R src/. fresh; cp -rT src app
mkdir -p n/m && cp a.ts n && cd n/m && echo x > f
rm a.ts; rm -rf src; rm out; rm -f -- b.ts *.nothing; unlink c.md
echo x | tee a.ts new | tee -a b.ts; truncate -s 0 c.md; touch src/x.ts made; touch -c never
dd if=a.ts of=b.ts; install -m 644 a.ts c.md; install -d dir; ln -sf ../a.ts out/x.ts; ln -s a.ts café.ts
(cd src && rm x.ts); rm a.ts; { cd src; rm y.ts; }; cd ..; cd out | cat; rm b.ts
pushd src; rm x.ts; pushd deep; popd; rm y.ts; popd; rm a.ts; cd out; cd -; rm b.ts
cd missing; rm a.ts
cd src || exit 1; rm x.ts
if true; then rm a.ts; fi; while true; do rm b.ts; break; done; case x in x) rm c.md;; esac
for f in a.ts src/*.ts; do sed -i s/a/b/ "$f"; done > log
echo $(cd src; rm x.ts) "$(rm a.ts)"; cat <(rm b.ts); x=$(rm c.md); [[ -n $(rm café.ts) ]]
sh -c 'cd src && rm x.ts'; bash -o pipefail -ec "rm a.ts"; eval rm b.ts; sh -c 'rm "$1"' _ c.md
export f=a.ts; sh -c 'rm $f'; g=b.ts sh -c 'rm $g'; env h=c.md sh -c 'rm $h'; k=café.ts; sh -c 'rm $k'
env -u X A=1 rm a.ts; command rm b.ts; time nice -n 5 timeout -s KILL 50 nohup /bin/rm c.md; env -C src rm x.ts
command -v rm a.ts; \rm b.ts; 'r'm c.md; $'\x72m' café.ts
rm my\ file.ts 'app/[id]/page.tsx' "app/(shop)"/*.tsx
rm app/[id]/page.tsx
rm app/\[id\]/*; rm '*.ts'; touch "{a,b}.ts"
rm *.ts
rm .h* [!a].ts ?.md **/x.ts
rm -r src/*/ app/*/page.tsx
rm {a,b}.ts src/{x,"y",deep/*}.ts; touch n{1..3} 100%41; cp c.md{,.bak}
f="my file.ts"; rm "$f"; g="a.ts b.ts"; rm $g; d=src; d+=/x; rm $d.ts "$PWD/c.md" "$(pwd)/café.ts"
f=a.ts; read f <<< nope; rm -f $f; gone() { rm "$1"; }; unused() { rm c.md; }; gone b.ts
find src -name '*.ts' -not -path '*/deep/*' -delete; find . -name c.md -print -delete
find . -path ./.git -prune -o -type f \( -name a.ts -o -name 'my*' \) -exec sed -i s/a/b/ {} +
find src -name x.ts -exec cp {} {}.bak \; ; find app -type d -name i -prune -exec rm -r {} +
find . -name '*.md' -exec sh -c 'mv "$1" out' _ {} \; ; find . -name '*.ts' -exec grep -l a {} +
find . -maxdepth 1 -name '*.ts' -print0 | xargs -0 rm; find src -type f | grep -v deep | xargs -I{} mv {} fresh
grep -rl changed --include='*.ts' . | xargs sed -i s/a/b/; grep -rl nothing src | xargs -r rm
echo a.ts one b.ts two | xargs -n 2 cp; xargs rm <<< c.md; echo src/x.ts | xargs cat
git ls-files -z '*.tsx' | xargs -0 rm; git diff --name-only -- src | xargs git checkout --
sed -i s/a/b/ $(grep -rl changed src); for f in $(find app -name '*.tsx'); do rm "$f"; done
cd src; cd "$(git rev-parse --show-toplevel)" && rm a.ts
echo a.ts > list; xargs rm < list; echo b.ts > list; rm $(cat list); echo rm c.md | sh
git mv a.ts moved.ts; git rm -q c.md; git rm --cached src/y.ts; git rm -rf app
git reset --hard
git -C src -c color.ui=never reset --hard HEAD
git reset; git stash list; git checkout -b x; git clean -nfd; git restore --staged b.ts; git switch main
git stash
git stash -u
git stash save -a my work
git stash push -m note src
git stash -u -- src
git stash --keep-index
git stash --staged
git add -A && git stash
git checkout .
git checkout -- a.ts b.ts c.md
git checkout HEAD a.ts b.ts
git checkout old -- c.md a.ts
git checkout -f
git checkout -f main
git checkout -f a.ts
git checkout main
cd src && git restore .
git restore -SW .
git restore --source=old c.md b.ts
git restore '*.ts'
git switch --discard-changes main
git clean -f
git clean -fd
git clean -fx
git clean -fX
git clean -fdx
git clean -fdX
git clean -fdx -e .kiwi -e '*.log'
git clean -fd -e fresh
git clean -f fresh
cd src; git clean -fd
cd fresh; git clean -f
`),
  "cat > note <<'EOF'\nrm a.ts > b.ts $(rm c.md)\nEOF",
  "cat <<EOF >> a.ts\nrm b.ts $(rm c.md)\nEOF",
  "bash <<'EOF'\ncd src\nrm x.ts\nEOF\nf=a.ts; sh -s c.md <<-EOF\n\trm $f \\$1\n\tEOF",
  "cat <<EOF | sh\nrm a.ts\nEOF\nbash -n <<EOF\nrm b.ts\nEOF\nbash missing.sh <<EOF\nrm c.md\nEOF",
  `git apply <<'EOF'\n${DIFF}${RENAME}EOF`,
  `cat > fix <<'EOF'\n${DIFF}${RENAME}EOF\ncd src; git apply ../fix`,
  `cat > fix <<'EOF'\n${DIFF}EOF\ngit apply --check fix; git apply --cached fix; patch --dry-run -p1 < fix`,
  `cat > fix <<'EOF'\n${DIFF}EOF\ncat fix | patch -p1`,
  `cat > fix <<'EOF'\n${DIFF}EOF\npatch -d src -p2 -i ../fix`,
  `cd src; patch <<'EOF'\n${DIFF}EOF`,
  `patch -o copy src/y.ts <<'EOF'\n${DIFF}EOF`,
  "f=a; r\\\nm ${f}.ts \\\n b.ts `rm c.md`",
];

/** The same for zsh, where it differs from Bash. */
export const EXACT_IN_ZSH = [
  ...lines(`
sed -i s/a/b/ src/**/*.ts
rm **/x.ts; rm **/page.tsx
rm src/**
rm -r **/deep
echo x >! a.ts; echo x >>! b.ts; echo x >| c.md; ls &>! all; echo x >!src/x.ts; ls >>& src/y.ts; ls >&! both
echo x > a.ts > b.ts; echo x > src/*.ts; echo x >> {one,two}
rm a.ts *.nothing
rm app/[id]/page.tsx; rm 'app/(shop)/page.tsx'
rm a.ts *.nothing(N); rm b.ts src/*.(md|css)(N)
f="my file.ts"; rm $f; g="a.ts b.ts"; touch $g
for f in src/**/*.ts; do sed -i s/a/b/ $f; done
for f in $(grep -rl changed src); do rm $f; done
echo x | cd src; rm x.ts
echo '>! a.ts' ">! b.ts" > c.md # >! src/x.ts
bash -c 'rm **/z.ts src/**/x.ts'
`),
  "cat >! note <<'EOF'\nrm *(.) >! b.ts\nEOF\nrm a.ts",
];

/** Commands and their effects in short: the kinds of effect, other systems' tools, and what is left unknown. */
export const TABLE: [string, ...string[]][] = [
  ["echo x >> a.ts", "+a.ts"],
  ["echo x > a.ts", ">a.ts"],
  ["sed -i s/a/b/ a.ts", "+a.ts"],
  ["mv a.ts b.ts", "-a.ts", ">b.ts"],
  ["cp a.ts mine.ts", ">mine.ts"],
  ["rm -r src", "-src"],
  ["tee a.ts; tee -a b.ts; truncate -s0 c.md", ">a.ts", "+b.ts", ">c.md"],
  ["dd of=a.ts; dd of=b.ts conv=notrunc", ">a.ts", "+b.ts"],
  ["sed -i '' s/a/b/ a.ts", "+a.ts"],
  ["sed -i '' -e s/a/b/ a.ts", "+a.ts"],
  ["sed -i .bak s/a/b/ a.ts", "+a.ts", ">a.ts.bak"],
  ["ruby -pi -e 'x' a.ts", "+a.ts"],
  ["awk -i inplace -v n=1 '{print}' k=2 a.ts", "+a.ts"],
  ["awk -i other '{print}' a.ts"],
  ["sudo -u root bash -lc 'rm a.ts'", "-a.ts"],
  ["echo x > ~/note; rm '~'/b", ">../note", "-~/b"],
  ['sed -i "s/$OLD/$NEW/" a.ts', "+a.ts"],
  ["cp $SOURCE a.ts; mv b.ts $TARGET; cp $SOURCE out", ">a.ts", "-b.ts"],
  ["cp $FLAGS a.ts b.ts", ">b.ts"],
  ["rm $FILE $DIR/../a.ts b.ts", "-b.ts"],
  ['here=$PWD; cd "$(mktemp -d)"; rm a.ts; git reset --hard; rm $here/b.ts', "-b.ts"],
  ["if test -d x; then cd src; fi; rm a.ts"],
  ["f=a.ts; test -d x || f=b.ts; rm $f"],
  ["git checkout -- $FILES"],
  ["./list | xargs rm; find . -name $X -delete; find . -exec grep -q x {} ';' -delete"],
  ["./make > loose.txt; xargs rm < loose.txt", ">loose.txt"],
  ["if false; then echo x > a.ts; fi", ">a.ts"],
  ["sort a.ts > t && mv t a.ts", ">t", "-t", "+a.ts"],
  ["git clean -fdX", "!.kiwi/state", "!debug.log", "!fresh/n.log"],
];
