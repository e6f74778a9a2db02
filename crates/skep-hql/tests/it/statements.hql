-- One example of each form. The snapshot holds the name of each and the text that it prints as.

-- Queries
select 1;
select all a, t.*, db.t.*, b c, d as `e f`, explode(m) as (k, v) from db.t;
select /*+ mapjoin(a, b), streamtable(c) */ distinct x /*+ not a hint */ from a;
from t select a where b;
from t select x lateral view explode(a) v as x where x > 0;
from a select x union all from b select y;
select * from a, b join c on p inner join d using (k, l) cross join e on q left outer join f on r right join g on s full outer join h on u;
select * from a left semi join b on p left anti join c on q;
select * from a anti join b on p;
select * from (a join b on p) join (c join d on q) on r;
select * from ((select 1) s join ((select 2) union (select 3)) u on p);
select * from t lateral view outer explode(a) x as b lateral view posexplode(b) y as i, c, lateral view inline(d) z;
select * from t, lateral table(values (1, a), (2, b)) as v (n, m);
select * from table(values (1, 'a'), (2, 'b')) as v (n, s) join (values (1 n, 2 as m), (3, 4)) w;
select * from t ('k'='v') tablesample (bucket 1 out of 4 on a, rand()) s;
select * from a tablesample (0.5 percent) join b tablesample (10 rows) join c x tablesample (2k);
select * from db.t.history for system_time as of '2024-01-31' a join t for system_version as of 7;
select * from noop(on t partition by a order by b) p;
from uniquejoin preserve a x (x.k), b y (y.k) select x.k;
with a as (select 1), b (x, y) as (with c as (select 2) select * from c) select * from b;
select 1 union select 2 intersect all select 3 minus distinct (select 4 limit 1) order by 1;
((select 1));
(select a from t order by a) limit 1;
select a from t group by a, b having count(*) > 1;
select a from t group by (a, b);
select 1 from t group by ();
select a from t group by a, b with rollup;
select a from t group by cube(a, b);
select a from t group by a, b grouping sets ((a, b), a, (b), ());
select a from t group by grouping sets ((a), (a + 1) * 2);
select rank() over w from t window v as (partition by a), w as (v order by b) qualify rank() over w = 1;
select a from t order by a asc nulls last, b desc nulls first limit 5, 10;
select a from t distribute by (a, b) sort by (a, b desc) limit 10 offset 5;
select a from t sort by (a + b) * 2, c;
select a from t cluster by a;
select transform(a, *) row format delimited fields terminated by ',' recordwriter 'w' using 'cat' as (x int, y map<string,int>) row format serde 's' with serdeproperties ('k'='v') recordreader 'r' from t;
from (from t map a, b using 'm' as k, v cluster by k) s reduce k, v using 'r';
select exchange, date, user, timestamp, end, order, values, interval, left(a, 1), t.from, _c0, 1st from table where date = date '2024-01-31';
select a limit, b sort, c as select from t cluster limit 1;

-- Changes to rows
insert into t values (1, default), (-2, 'x');
insert into table t partition (d = '2024', h) (a, b) select * from s;
insert overwrite table t partition (n = -1) if not exists (select 1);
with c as (select 1) insert into t select * from c union all select 2;
insert into t with c as (select 1) select * from c;
from s x join u on p insert into a select x.k where q insert overwrite table b select v lateral view explode(w) z as v group by v limit 1 insert overwrite directory '/out' select *;
insert overwrite local directory 'out' row format delimited fields terminated by '\t' stored as textfile select 1;
update t set a = a + 1, b = default where c;
delete from t where a in (select a from s);
merge into t as x using (select * from s) y on x.k = y.k when matched and y.gone then delete when matched then update set v = y.v when not matched and y.v > 0 then insert (k, v) values (y.k, default);
load data local inpath 'a.txt' overwrite into table t partition (d = current_date) inputformat 'i' serde 's';
export table t partition (d = 1) to '/x';
import from '/x';
import external table t partition (d = 1) from '/x' location '/y';
truncate t partition (d = 1) columns (a) force;
analyze table t partition (d) compute statistics;
analyze table t compute statistics noscan;
analyze table t compute statistics for columns a, b;
analyze table t cache metadata;

-- Definitions
create schema if not exists d comment 'c' location '/e' managedlocation '/m' with dbproperties ('k'='v');
alter database d set dbproperties ('k'='v');
alter schema d set owner role admin;
alter database d set location '/e';
alter database d set managedlocation '/m';
drop database if exists d cascade;
use default;
create temporary external table if not exists d.t (a int comment 'c', b decimal, c numeric(5), d double precision, e array<struct<x:varchar(3) comment 'c', `y z`:uniontype<char(1),real>>>, f timestamp with local time zone) comment 't' partitioned by (p date) clustered by (a) sorted by (b desc, c) into 4 buckets skewed by (a, b) on ((1, 2), (3, 4)) stored as directories row format delimited fields terminated by '\001' escaped by '\\' collection items terminated by '|' map keys terminated by ':' lines terminated by '\n' null defined as '' stored as textfile location '/t' tblproperties ('k'='v', 'flag');
create transactional table t (a int primary key disable novalidate rely, b int default 1 not null enforced, c int constraint positive check (c > 0) not enforced, d int references p (k) disable, check string, constraint int, constraint u unique (a, b) disable, foreign key (a) references p (k) disable norely, check (a < b));
create managed table t (a int) location '/t' stored as inputformat 'i' outputformat 'o' inputdriver 'a' outputdriver 'b';
create table t (a int) partitioned by spec (bucket(4, a)) write locally ordered by a desc stored by iceberg with serdeproperties ('k'='v') stored as orc;
create table t partitioned by (p) skewed by (a) on ('x', 'y') row format serde 's' as select a, p from s;
create external table t like d.s location '/t';
create table t like file parquet '/f';
drop table if exists t purge;
undrop table d.t;
msck repair table t;
msck table t sync partitions (d > 1, e like 'a%');
create or replace view v (a comment 'c', b) comment 'v' partitioned on (b) tblproperties ('k'='v') as select 1, 2;
create view if not exists v as with c as (select 1) select * from c;
alter view v as select 1;
alter view v rename to w;
drop view if exists v;
create temporary macro m(x double, y int) x * y;
create temporary macro m() 1;
drop temporary macro if exists m;
create function d.f as 'a.B' using jar 'a.jar', file 'b';
create temporary function f as 'a.B';
drop function f;
drop temporary function if exists f;
reload function;

-- ALTER TABLE
alter table t rename to d.u;
alter table t partition (d = 1) rename to partition (d = 2);
alter table t set tblproperties ('k'='v');
alter table t unset tblproperties if exists ('k', 'l');
alter table t partition (d = 1) set serde 's' with serdeproperties ('k'='v');
alter table t set serdeproperties ('k'='v');
alter table t unset serdeproperties ('k');
alter table t set fileformat inputformat 'i' outputformat 'o' serde 's';
alter table t partition (d = 1) set location '/p';
alter table t set owner user me;
alter table t add columns (a int, b string comment 'c') cascade;
alter table t replace columns (a int) restrict;
alter table t change a b bigint comment 'c' after d cascade;
alter table t change column a a int not null first;
alter table t drop column if exists a;
alter table t update columns cascade;
alter table t partition column (d date);
alter table t add constraint k primary key (a) disable;
alter table t drop constraint k;
alter table t add if not exists partition (d = 1) location '/1' partition (d = 2), partition (d = 3);
alter table t drop if exists partition (d < 1, e != 'x'), partition (d = date '2024-01-31') ignore protection purge;
alter table t exchange partition (d = 1) with table s;
alter table t recover partitions;
alter table t touch;
alter table t archive partition (d = 1);
alter table t unarchive partition (d = 1);
alter table t clustered by (a) into 2 buckets;
alter table t partition (d = 1) into 2 buckets;
alter table t not clustered;
alter table t not sorted;
alter table t skewed by (a) on (1);
alter table t not skewed;
alter table t not stored as directories;
alter table t set skewed location (1 = '/a', (2, 3) = '/b');
alter table t partition (d = 1) concatenate;
alter table t compact 'rebalance' clustered into 4 buckets and wait pool 'p' with overwrite tblproperties ('k'='v') order by a;
alter table t update statistics for column a set ('numNulls'='0');
alter table t create branch b retain 5 days;

-- SHOW, DESCRIBE and EXPLAIN
show schemas like 'a*';
show extended tables from d 'a*';
show tables where table_type = 'EXTERNAL_TABLE';
show views in d like 'a%';
show sorted columns from t in d 'a*';
show functions d.f;
show partitions t partition (d = 1) where h > 2 order by h desc limit 3;
show create table t;
show create database d;
show table extended in d like t partition (d = 1);
show tblproperties t('k');
show locks t partition (d = 1) extended;
show locks database d;
show compactions;
show transactions;
show conf 'k';
show trash;
desc schema extended d;
describe function extended <=>;
describe function case;
describe formatted d.t partition (p = 1) a;
describe t a.$elem$.b;
describe d.t.a.$key$;
describe extended;
explain select 1;
explain rewrite select 1;
explain vectorization only detail insert into t values (1);
explain analyze table t compute statistics;

-- Commands
set;
set -v;
set hive.exec.parallel;
set hivevar:where = a = 'x; -- y' -- why
;
set path=/logs/*/a\;b;
set role=admin;
reset -d a b;
add jars /lib/*.jar b.jar;
list file;
delete archives a.zip;
source other.hql;
dfs -ls /logs/*;
!ls --all;
exit;

-- Roles and privileges
create role r;
drop role r;
set role admin;
set role all;
set role none;
grant select (a, b), insert on t partition (d = 1) to user u, role r with grant option;
grant all on schema d to group g;
grant create, show_database to user u;
grant all on uri 'file:/x' to role r;
grant lock on server s to role r;
grant update on server to role r;
grant r, s to user u with admin option;
revoke grant option for delete, drop, alter on table d.t from user u;
revoke admin option for role r from user u;
show grant;
show grant user u on all;
show grant on t (a) partition (d = 1);
show role grant group g;
show principals r;
show roles;
show current roles;

-- Transactions, locks and compactions
start transaction;
start transaction read only, isolation level snapshot;
commit work;
rollback;
set autocommit false;
abort transactions 7 8;
abort compactions 9;
lock table t partition (d = 1) shared;
lock schema d exclusive;
unlock table t;
unlock database d;
show compactions compactionid=3;
show compactions schema d limit 2;
show compactions type 'major';
show compactions d.t partition (p = 1) pool 'p' type 'major' status 'failed' order by cc_id desc limit 2;

-- Materialized views
create materialized view v as select a.b from t;
create materialized view if not exists d.v disable rewrite comment 'c' partitioned on (p) clustered on (a)
  row format delimited stored as orc location '/v' tblproperties ('k'='v') as select a, p from t;
create materialized view v partitioned on spec (year(ts)) distributed on (a) sorted on (b) stored by iceberg as select 1;
alter materialized view v rebuild;
alter materialized view v disable rewrite;
drop materialized view if exists v;
show materialized views in d 'a*';

-- What is parsed only to be refused by name
repl dump d with ('k'='v');
describe connector c;
drop table t for replication('1');
