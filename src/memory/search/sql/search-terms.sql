-- The terms of a memory or of a query. A weak term (a stop word, or one kana out of several) is searched for only when
-- a query has nothing else. Characters are named by code point, since classes and lower() follow the database's locale.
create or replace function acta.search_terms(p_text text)
returns table (term text, frequency integer, weak boolean)
language plpgsql immutable strict rows 10 as $$
declare
  v_han constant text := '\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff';
  -- Scripts whose words are not set apart by spaces: also Thai, Lao, Myanmar, Khmer, kana and Hangul.
  v_unspaced constant text := v_han || '\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\uac00-\ud7a3';
  v_letters constant text := 'a-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0370-\u060b\u0620-\u0669\u066e-\u06d3\u06d5-\u0963\u0966-\u0dff\u10a0-\u10ff\u1200-\u135a';
  -- English forms that no suffix rule reaches.
  v_irregular constant jsonb := '
    {"arose":"arise", "arisen":"arise", "awoke":"awake", "became":"become", "began":"begin", "begun":"begin",
    "bent":"bend", "bitten":"bite", "blew":"blow", "blown":"blow", "broke":"break", "broken":"break",
    "brought":"bring", "built":"build", "bought":"buy", "caught":"catch", "children":"child", "chose":"choose",
    "chosen":"choose", "came":"come", "dealt":"deal", "dug":"dig", "drew":"draw", "drawn":"draw", "drank":"drink",
    "drunk":"drink", "drove":"drive", "driven":"drive", "ate":"eat", "eaten":"eat", "fell":"fall", "fallen":"fall",
    "fed":"feed", "felt":"feel", "fought":"fight", "found":"find", "flew":"fly", "flown":"fly", "feet":"foot",
    "forbade":"forbid", "forbidden":"forbid", "forgot":"forget", "forgotten":"forget", "forgave":"forgive",
    "forgiven":"forgive", "froze":"freeze", "frozen":"freeze", "got":"get", "gotten":"get", "gave":"give",
    "given":"give", "went":"go", "gone":"go", "goes":"go", "grew":"grow", "grown":"grow", "hung":"hang",
    "heard":"hear", "hid":"hide", "hidden":"hide", "held":"hold", "kept":"keep", "knew":"know", "known":"know",
    "led":"lead", "learnt":"learn", "lent":"lend", "lost":"lose", "made":"make", "men":"man", "meant":"mean",
    "met":"meet", "mice":"mouse", "paid":"pay", "rode":"ride", "ridden":"ride", "rang":"ring", "risen":"rise",
    "ran":"run", "said":"say", "saw":"see", "seen":"see", "sought":"seek", "sold":"sell", "sent":"send",
    "shook":"shake", "shaken":"shake", "shot":"shoot", "shown":"show", "sang":"sing", "sung":"sing", "sank":"sink",
    "sunk":"sink", "sat":"sit", "slept":"sleep", "spoke":"speak", "spoken":"speak", "spent":"spend",
    "stood":"stand", "stole":"steal", "stolen":"steal", "stuck":"stick", "struck":"strike", "swam":"swim",
    "swum":"swim", "took":"take", "taken":"take", "taught":"teach", "told":"tell", "thought":"think",
    "threw":"throw", "thrown":"throw", "teeth":"tooth", "understood":"understand", "woke":"wake", "woken":"wake",
    "wore":"wear", "worn":"wear", "won":"win", "withdrew":"withdraw", "withdrawn":"withdraw", "women":"woman",
    "wrote":"write", "written":"write", "shots":"shoot", "thoughts":"think"}';
  v_text text collate "C" := p_text;
  v_runs text[] := '{}';
  v_words text[];
  v_identifiers text[] := '{}';
begin
  if octet_length(v_text) > length(v_text) then
    v_text := normalize(regexp_replace(normalize(v_text, nfkd), '[\u00ad\u0300-\u036f]', '', 'g'), nfc);
    v_text := replace(replace(replace(replace(replace(v_text, 'ß', 'ss'), 'æ', 'ae'), 'Æ', 'ae'), 'œ', 'oe'), 'Œ', 'oe');
    if v_text ~ '[\u00c0-\u04ff]' then
      v_text := translate(v_text,
        'ØøŁłĐđıÐÞΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣςΤΥΦΧΨΩАБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯЄІЈЉЊЋЂЏЅҐ',
        'oollddiðþαβγδεζηθικλμνξοπρσστυφχψωабвгдежзиклмнопрстуфхцчшщъыьэюяєіјљњћђџѕґ');
    end if;
    v_runs := string_to_array(regexp_replace(v_text, '[^' || v_unspaced || ']+', ' ', 'g'), ' ');
  end if;
  v_text := replace(replace(v_text, 'won''t', 'will not'), 'won’t', 'will not');
  v_words := string_to_array(regexp_replace(lower(v_text), '[^' || v_letters || ']+', ' ', 'g'), ' ');
  -- INV-2041 and 3.14 count whole as well as in parts, and getUserName in parts as well as whole.
  if v_text ~ '[A-Za-z0-9][-_./@:][A-Za-z0-9]' then
    v_identifiers := array(select parts[1] from regexp_matches(lower(v_text), '[a-z0-9]+(?:[-_./@:][a-z0-9]+)+', 'g') parts);
  end if;
  if v_text ~ '[a-z][A-Z]' then
    v_words := v_words || array(
      select lower(part) from regexp_split_to_table(v_text, '[^A-Za-z]+') word,
        string_to_table(regexp_replace(word, '([a-z])([A-Z])', '\1 \2', 'g'), ' ') part
      where word ~ '[a-z][A-Z]');
  end if;

  return query
  select left(seen.term, 100) collate "C", count(*)::integer, bool_and(seen.weak) from (
    -- A stop word is marked, so that "will" is not taken for the stem of "willing".
    select coalesce(stem, '~' || word), stem is null from (
      select word, case when word collate "C" ~ '^[a-z]{1,100}$' then (ts_lexize('pg_catalog.english_stem', coalesce(v_irregular ->> word, word)))[1] else word end as stem
      from unnest(v_words) word where word <> '' offset 0
    ) stemmed
    union all
    select unnest(v_identifiers), false
    union all
    select gram.* from unnest(v_runs) run, lateral (
      select letter, lead(letter) over (order by place) as next, count(*) over () = 1 as alone
      from string_to_table(run, null) with ordinality letters (letter, place)
    ) pair, lateral (
      values (letter, not alone and letter collate "C" !~ ('[' || v_han || ']')), (letter || next, false)
    ) gram (term, weak) where gram.term is not null
  ) seen (term, weak) group by 1;
end
$$;

grant execute on function acta.search_terms to :"tenant_role";
