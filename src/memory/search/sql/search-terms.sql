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
      select word, case when word collate "C" ~ '^[a-z]{1,100}$' then (ts_lexize('pg_catalog.english_stem', word))[1] else word end as stem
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
