/*
 * noise.c
 *		Default noise words: articles, conjunctions, prepositions, pronouns and question words.
 *
 * A word that often means something else, as "may", "who" and "us" do, is left out. The words are
 * spelled as the word breaker folds them.
 */
#include "postgres.h"

#include "text/noise.h"

static const char *const lists[][2] = {
	{"english",
	 "a about also am an and any are as at be been being but by could did do does for from had "
	 "has have he her him his how i if in into is it its me my no not of on or our she should "
	 "so some such than that the their them then there these they this those to was we were "
	 "what when where which whom whose why will with would you your"},
	{"arabic",
	 "في من على إلى الى عن مع أن ان إن أو او و ثم لا لم لن ما ماذا متى أين اين كيف كم لماذا هل "
	 "هو هي هم هذا هذه ذلك تلك الذي التي الذين كان كانت يكون قد أي اي كل بين عند به بها له لها "
	 "فيه فيها"},
	{"armenian", "եւ ու է են էր էին որ այս այդ այն իսկ բայց կամ համար հետ մեջ վրա ինչ թե"},
	{"basque",
	 "eta edo da dira zen ziren du dute ez bat hau hori hura baina ere zer non nola noiz"},
	{"catalan",
	 "a al als amb com de del dels el els en es és i la les o per però que què qui quan on un "
	 "una uns unes va són"},
	{"czech",
	 "a aby ale ani co do i jak jako je jsou k kde kdo kdy která které který na nebo o od po "
	 "pro proč s se si ta ten to u v ve z za ze že byl byla bylo"},
	{"danish",
	 "af at blev de den der det du eller en er et for fra har havde hvad hvem hvilke hvilken "
	 "hvor hvordan hvorfor hvornår i ikke jeg med men og om på som til var ved vi"},
	{"dutch",
	 "aan als bij dat de deze die dit door een en er had heeft het hoe ik in is je maar met "
	 "naar niet of om ook op te tot uit van voor waar waarom wanneer wat welke werd wie wordt "
	 "zijn"},
	{"esperanto", "al aŭ de en estas estis kaj ke kiel kio kiu kun la ne per por pri sed sur"},
	{"estonian", "aga ei et ja ka kas kes kui kuidas kus miks mis ning oli on see või"},
	{"finnish",
	 "ei että ja joka jos kanssa kuin kuka kun miksi mikä missä miten mitä mutta myös ne oli "
	 "on ovat se tai tämä"},
	{"french",
	 "à au aux avec ce ces cette comment dans de des du elle en est et il ils je la le les "
	 "leur mais ne nous ont ou où par pas pour pourquoi quand que quel quelle quelles quels "
	 "qui sa se ses sont sur un une vous y a"},
	{"german",
	 "aber als am an auch auf aus bei das dass dem den der des die diese dieser dieses durch "
	 "ein eine einem einen einer eines er es für haben hat hatte ich im in ist mit nach nicht "
	 "oder sich sie sind über um und vom von wann war waren warum was welche welchem welchen "
	 "welcher welches wer werden wie wir wird wo wurde wurden zu zum zur"},
	{"greek",
	 "ο η το οι τα του τησ των τον την τουσ τισ και ή να σε στο στη στην στον στα με για από "
	 "που πού πώσ τι είναι δεν ένα μια θα"},
	{"hebrew",
	 "של את על עם אל כי או גם לא הוא היא הם הן זה זו זאת מה מי איך למה מתי איפה היה אשר אבל"},
	{"hindi", "का के की को में से पर ने और या है हैं था थे थी यह वह एक भी तो कि क्या कौन कब कैसे क्यों "
			  "लिए"},
	{"hungarian",
	 "a az egy és vagy de hogy is nem van volt meg mi ki hol mikor miért hogyan ez mint"},
	{"indonesian",
	 "yang dan atau di ke dari untuk dengan pada dalam adalah ini itu oleh apa siapa kapan "
	 "bagaimana mengapa tidak"},
	{"irish", "a ag agus an ar as de do go i is le na nach ní nó ó sa seo sin tá"},
	{"italian",
	 "a ai al alla che chi come con da dal dei del della delle di dove e è gli ha i il in la "
	 "le lo ma nel nella non o per perché quale quando si sono su un una uno"},
	{"lithuanian", "ir ar arba bet kad kaip kas kur kada kodėl yra buvo į iš su apie tai ne"},
	{"nepali", "र वा को का की मा ले लाई छ छन् हो थियो यो त्यो पनि के कसरी किन"},
	{"norwegian",
	 "at av ble de den der det du eller en er et for fra har hadde hva hvem hvilke hvilken "
	 "hvor hvordan hvorfor i ikke jeg med men når og om på som til var ved vi å"},
	{"polish",
	 "a aby ale co czy dla dlaczego do gdzie i jak jest kiedy kto która które który lub na nie "
	 "o od oraz po przez się są ta ten to w we z za ze że był była było"},
	{"portuguese",
	 "a à ao aos as com como da das de do dos e é em foi mas na não nas no nos o onde os ou "
	 "para por qual quando que quem se são um uma"},
	{"romanian",
	 "a al ale care când ce cine cu cum dar de din este fost în la nu o pe pentru sau se sunt "
	 "și şi un unde"},
	{"russian",
	 "а в во где да для же за и из или к как какой когда кто ли на не но о об он она они от по "
	 "почему с со то у что это был была было были"},
	{"serbian",
	 "а али да до за и из или је како када ко на не о од по са се су у шта a ali da do za i iz "
	 "ili je kako kada ko na ne o od po sa se su u šta"},
	{"spanish",
	 "a al como cómo con cuál cuando cuándo de del donde dónde el en es esta este fue la las "
	 "lo los no o para pero por que qué quién se son su sus un una y"},
	{"swedish",
	 "att av blev de den det du eller en ett från för hade har hur i inte jag med men när och "
	 "om på som till vad var varför vem vi vid vilka vilken är"},
	{"tamil", "ஒரு மற்றும் அல்லது இந்த அந்த இது அது என்று என்ன ஏன் எப்படி எங்கே யார் உள்ள"},
	{"turkish",
	 "ama bir bu da de gibi hangi için ile kim mi mı mu mü nasıl ne neden nerede o şu ve veya"},
	{"yiddish", "און אין איז אויף דער די דעם דאס פון מיט צו ניט אז ער זי עס"},
};

const char *
default_noise_words(const char *language)
{
	for (size_t i = 0; i < lengthof(lists); i++)
		if (strcmp(lists[i][0], language) == 0)
			return lists[i][1];
	return "";
}
